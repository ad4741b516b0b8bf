# Each of these mistakes must be refused by the variable that holds it.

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
}

run "a_project_number" {
  command = plan

  variables {
    project_id = "123456789012"
  }

  expect_failures = [var.project_id]
}

run "an_app_with_a_project_number" {
  command = plan

  variables {
    apps = ["projects/123456789012/locations/us/apps/support"]
  }

  expect_failures = [var.apps]
}

run "nobody_allowed" {
  command = plan

  variables {
    allow = []
  }

  expect_failures = [var.allow]
}

run "two_people_in_one_entry" {
  command = plan

  variables {
    allow = ["alex@example.com,kim@example.com"]
  }

  expect_failures = [var.allow]
}

run "an_approver_who_may_not_ask" {
  command = plan

  variables {
    approvers = ["kim@example.com"]
  }

  expect_failures = [var.approvers]
}

run "a_role_that_google_lacks" {
  command = plan

  variables {
    roles = ["editor"]
  }

  expect_failures = [var.roles]
}

run "a_rule_for_an_unknown_app" {
  command = plan

  variables {
    rules = { suport = "read-only" }
  }

  expect_failures = [var.rules]
}

run "a_misspelt_rule" {
  command = plan

  variables {
    rules = { support = "readonly" }
  }

  expect_failures = [var.rules]
}

run "a_second_person_who_does_not_exist" {
  command = plan

  variables {
    approvers = ["alex@example.com"]
    rules     = { support = "second-person" }
  }

  expect_failures = [var.rules]
}

run "an_id_that_two_apps_share" {
  command = plan

  variables {
    apps     = ["projects/sandbox-project/locations/us/apps/support", "projects/sandbox-project/locations/eu/apps/support"]
    try_apps = ["support"]
  }

  expect_failures = [var.try_apps]
}

run "releasing_a_read_only_app" {
  command = plan

  variables {
    rules        = { support = "read-only" }
    release_apps = ["projects/sandbox-project/locations/us/apps/support"]
  }

  expect_failures = [var.release_apps]
}

run "a_feature_as_a_file" {
  command = plan

  variables {
    features = ["oncall.py"]
  }

  expect_failures = [var.features]
}

run "a_secret_among_the_settings" {
  command = plan

  variables {
    settings = { BRIDGE_DATABASE_URL = "postgresql://host/database" }
  }

  expect_failures = [var.settings]
}

run "too_many_instances_for_the_database" {
  command = plan

  variables {
    max_instances = 17
  }

  expect_failures = [var.max_instances]
}

run "a_subnet_in_another_region" {
  command = plan

  variables {
    network = { name = "main", subnet = "projects/host-project/regions/europe-west1/subnetworks/run" }
  }

  expect_failures = [var.network]
}

run "a_bucket_that_the_bridge_does_not_use" {
  command = plan

  variables {
    existing_buckets = ["uploads"]
  }

  expect_failures = [var.existing_buckets]
}

run "no_password" {
  command = plan

  variables {
    database_password = null
  }

  expect_failures = [var.database_password]
}

run "a_url_in_place_of_its_secret" {
  command = plan

  variables {
    existing_database = { url_secret_version = "postgresql://host/database" }
  }

  expect_failures = [var.existing_database]
}

run "a_client_without_sign_in" {
  command = plan

  variables {
    oauth_client_id = "1.apps.googleusercontent.com"
  }

  expect_failures = [var.oauth_client_id]
}

run "sign_in_without_keys" {
  command = plan

  variables {
    identity            = "user"
    oauth_client_id     = "1.apps.googleusercontent.com"
    oauth_client_secret = "a-secret-for-tests"
  }

  expect_failures = [var.token_keys]
}
