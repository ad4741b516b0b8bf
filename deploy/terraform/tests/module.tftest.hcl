# What the module makes. tests/terraform/ in the project's root also compares it with chat-bridge deploy.

mock_provider "google" {
  mock_data "google_project" {
    defaults = { number = "123456789012" }
  }

  mock_resource "google_service_account" {
    defaults = {
      email = "chat-bridge@sandbox-project.iam.gserviceaccount.com"
      name  = "projects/sandbox-project/serviceAccounts/chat-bridge@sandbox-project.iam.gserviceaccount.com"
    }
  }
}

variables {
  project_id        = "sandbox-project"
  image             = "images.example.com/chat-bridge:1"
  apps              = ["projects/sandbox-project/locations/us/apps/support"]
  allow             = ["alex@example.com"]
  database_password = "a-password-for-tests"

  # Unlike terraform apply, terraform test can't apply while an ephemeral variable is unset.
  oauth_client_secret = "unused"
  token_keys          = "unused"
}

run "the_defaults_are_safe" {
  assert {
    condition     = toset([for role in google_project_iam_custom_role.this : role.role_id]) == toset(["chatBridgeViewer", "chatBridgeSessions"])
    error_message = "By default the bridge may only read the app and run turns."
  }

  assert {
    condition     = !anytrue([for grant in google_project_iam_member.apps : startswith(grant.role, "roles/ces.")])
    error_message = "Google's own roles read customers' conversations."
  }

  assert {
    condition     = length(google_service_account_iam_member.operator) == 0
    error_message = "By default no person may act as the bridge."
  }

  assert {
    condition     = google_sql_database_instance.this[0].deletion_protection
    error_message = "The database must be protected from deletion."
  }

  assert {
    condition     = length(google_sql_database_instance.this[0].settings[0].ip_configuration[0].authorized_networks) == 0
    error_message = "No network may reach the database directly."
  }

  assert {
    condition     = output.url == "https://chat-bridge-123456789012.us-central1.run.app/"
    error_message = "The URL must be the one that Cloud Run gives the service."
  }
}

run "a_plan_shows_each_setting" {
  command = plan

  variables {
    features = ["oncall", "acme.paging"]
    labels   = { team = "support", managed-by = "someone" }
  }

  assert {
    condition     = one([for env in google_cloud_run_v2_service.this.template[0].containers[0].env : env.value if env.name == "BRIDGE_FEATURES"]) == "oncall,acme.paging"
    error_message = "The features must be listed in their order."
  }

  assert {
    condition     = google_cloud_run_v2_service.this.labels == tomap({ team = "support", managed-by = "terraform" })
    error_message = "The label that keeps deploy away must stay."
  }
}

run "what_exists_is_used_and_not_created" {
  command = plan

  variables {
    enable_apis       = false
    existing_buckets  = ["sandbox-project-agent-assist-artifacts-us"]
    database_password = null
    existing_database = {
      url_secret_version = "projects/vault-project/secrets/url/versions/3"
      sql_instances      = ["example.com:data-project:us-central1:main"]
    }
  }

  assert {
    condition     = length(google_project_service.this) == 0
    error_message = "No API may be enabled."
  }

  assert {
    condition     = length(google_storage_bucket.attachments) == 0
    error_message = "The bucket exists already."
  }

  assert {
    condition     = length(google_storage_bucket_iam_member.bridge) == 2
    error_message = "The bridge must still be able to write and read the bucket."
  }

  assert {
    condition     = one(values(google_secret_manager_secret_iam_member.bridge)).project == "vault-project"
    error_message = "The secret's role must be granted in the secret's project."
  }

  assert {
    condition     = one(values(google_project_iam_member.database)).project == "example.com:data-project"
    error_message = "The database's role must be granted in the database's project."
  }
}

run "a_new_password_reaches_the_user_and_the_secret_together" {
  command = plan

  variables {
    secrets_version = 2
  }

  assert {
    condition     = google_sql_user.bridge[0].password_wo_version == google_secret_manager_secret_version.this["BRIDGE_DATABASE_URL"].secret_data_wo_version
    error_message = "The two versions must agree."
  }
}

run "a_suffix_renames_the_roles_and_their_grants" {
  command = plan

  variables {
    custom_role_suffix = "2"
  }

  assert {
    condition     = google_project_iam_member.apps["sandbox-project roles/ces.viewer"].role == "projects/sandbox-project/roles/chatBridgeViewer2"
    error_message = "The grant must name the role with its suffix."
  }
}

run "the_url_in_the_secret_names_the_socket" {
  command = plan

  assert {
    condition     = local.database_url == "postgresql://bridge:a-password-for-tests@/bridge?host=/cloudsql/sandbox-project:us-central1:chat-bridge"
    error_message = "The URL must hold the user, the password and the socket."
  }
}

run "the_url_in_the_secret_names_a_private_address" {
  variables {
    network = { name = "main", subnet = "run" }
  }

  assert {
    condition     = local.database_url == "postgresql://bridge:a-password-for-tests@${google_sql_database_instance.this[0].private_ip_address}/bridge?sslmode=require"
    error_message = "The URL must hold the private address, and ask for TLS."
  }
}

run "a_database_without_a_socket_needs_no_role" {
  command = plan

  variables {
    existing_database = { url_secret_version = "projects/vault-project/secrets/url/versions/3" }
  }

  assert {
    condition     = length(google_project_iam_member.database) == 0
    error_message = "Only a socket needs Cloud SQL's role."
  }
}
