# The Cloud Run service and its settings.

locals {
  # This URL is known before the service exists, so the service can be told the audience of its tokens.
  host_label = "${var.service_name}-${data.google_project.this.number}"
  host       = "${local.host_label}.${local.region}.run.app"
  url        = "https://${local.host}/"

  # An empty value leaves the variable unset.
  chosen_settings = {
    BRIDGE_APP             = join(",", local.apps)
    BRIDGE_ALLOW           = join(",", local.allow)
    BRIDGE_APPROVERS       = join(",", local.approvers)
    BRIDGE_RULES           = join(",", [for app in local.apps : "${app}=${local.rule_of[app]}" if contains(keys(local.rule_of), app)])
    BRIDGE_TRY             = join(",", local.try_apps)
    BRIDGE_RELEASE         = join(",", local.release_apps)
    BRIDGE_FEATURES        = join(",", distinct(var.features))
    BRIDGE_READ_THREADS    = var.read_threads ? "true" : ""
    BRIDGE_BUCKET          = var.bucket == null ? "" : var.bucket
    BRIDGE_ALWAYS_ON       = var.always_on ? "true" : ""
    BRIDGE_TASKS_QUEUE     = var.always_on ? "" : "projects/${var.project_id}/locations/${local.region}/queues/${local.name}"
    BRIDGE_IDENTITY        = local.signs_in ? "user" : ""
    BRIDGE_OAUTH_CLIENT_ID = local.signs_in ? var.oauth_client_id : ""
    PYTHONUNBUFFERED       = "1"

    # chat-bridge doctor compares these two with the roles that the account really has.
    DEPLOYED_ROLE          = local.signs_in ? "" : join(",", local.studio_roles)
    DEPLOYED_CONVERSATIONS = var.conversations ? "true" : ""
  }

  # The values that a plan may not know are added after the filter, so that it still shows all the others.
  environment = merge(
    { for name, value in merge(var.settings, local.chosen_settings) : name => value if value != "" },
    { BRIDGE_PROJECT_NUMBER = data.google_project.this.number, BRIDGE_URL = local.url },
    var.always_on ? {} : { BRIDGE_TASKS_ACCOUNT = google_service_account.bridge.email },
    local.secret_versions,
  )

  # What var.settings may not hold: those that other variables decide, and one that is only for tests.
  reserved_settings = concat(
    [for name in keys(local.chosen_settings) : name if startswith(name, "BRIDGE_")],
    ["BRIDGE_PROJECT_NUMBER", "BRIDGE_URL", "BRIDGE_TASKS_ACCOUNT"],
    ["BRIDGE_DATABASE_URL", "BRIDGE_OAUTH_CLIENT_SECRET", "BRIDGE_TOKEN_KEYS", "BRIDGE_GOOGLE_ENDPOINT"],
  )
}

resource "google_cloud_run_v2_service" "this" {
  project  = var.project_id
  location = local.region
  name     = var.service_name
  labels   = local.labels

  # Chat calls from the internet, and the bridge verifies the token of each request itself.
  ingress              = "INGRESS_TRAFFIC_ALL"
  invoker_iam_disabled = true

  # The service holds no data, and Terraform must be able to replace one whose first revision failed to start.
  deletion_protection = false

  scaling {
    min_instance_count = var.always_on ? 1 : 0
  }

  template {
    service_account                  = google_service_account.bridge.email
    max_instance_request_concurrency = 80
    timeout                          = "900s"

    scaling {
      max_instance_count = local.max_instances
    }

    containers {
      image = var.image

      resources {
        limits            = { cpu = "1", memory = "512Mi" }
        cpu_idle          = !var.always_on
        startup_cpu_boost = true
      }

      dynamic "env" {
        for_each = local.environment

        content {
          name  = env.key
          value = env.value
        }
      }

      dynamic "volume_mounts" {
        for_each = local.sql_sockets

        content {
          name       = "cloudsql"
          mount_path = "/cloudsql"
        }
      }
    }

    dynamic "volumes" {
      for_each = local.sql_sockets

      content {
        name = "cloudsql"

        cloud_sql_instance {
          instances = [volumes.value]
        }
      }
    }

    dynamic "vpc_access" {
      for_each = local.network[*]

      content {
        egress = "PRIVATE_RANGES_ONLY"

        network_interfaces {
          network    = vpc_access.value.name
          subnetwork = vpc_access.value.subnet
        }
      }
    }
  }

  # Stated, so that an apply ends a rollback by hand, as chat-bridge deploy does.
  traffic {
    type    = "TRAFFIC_TARGET_ALLOCATION_TYPE_LATEST"
    percent = 100
  }

  lifecycle {
    precondition {
      condition     = length(local.host_label) <= 63
      error_message = "service_name is too long for Cloud Run to give the service a predictable URL. Shorten it."
    }
  }

  # The bridge reads its secrets and opens its database before it listens.
  depends_on = [
    google_project_service.this,
    google_project_iam_member.apps,
    google_project_iam_member.database,
    google_secret_manager_secret_iam_member.bridge,
    google_cloud_tasks_queue_iam_member.bridge,
    google_service_account_iam_member.bridge,
    google_service_account_iam_member.tasks_agent,
    google_storage_bucket_iam_member.bridge,
  ]
}
