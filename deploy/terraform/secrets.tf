# The secrets that the bridge reads when it starts. The service's settings hold only the names of their versions.

locals {
  # The secrets that the module creates, by the setting that names each.
  own_secrets = merge(
    local.creates_database ? { BRIDGE_DATABASE_URL = "${local.name}-database" } : {},
    local.signs_in ? { BRIDGE_OAUTH_CLIENT_SECRET = "${local.name}-oauth-client" } : {},
    local.signs_in ? { BRIDGE_TOKEN_KEYS = "${local.name}-token-keys" } : {},
  )

  # These are ephemeral, so Terraform refuses to use them anywhere that it would store.
  secret_values = {
    BRIDGE_DATABASE_URL        = local.database_url
    BRIDGE_OAUTH_CLIENT_SECRET = var.oauth_client_secret
    BRIDGE_TOKEN_KEYS          = var.token_keys
  }
}

resource "google_secret_manager_secret" "this" {
  for_each = local.own_secrets

  project   = var.project_id
  secret_id = each.value
  labels    = local.labels

  # By default a secret is copied anywhere, which a policy on locations refuses.
  replication {
    user_managed {
      replicas {
        location = local.region
      }
    }
  }

  depends_on = [google_project_service.this]
}

resource "google_secret_manager_secret_version" "this" {
  for_each = local.own_secrets

  secret                 = google_secret_manager_secret.this[each.key].id
  secret_data_wo         = local.secret_values[each.key]
  secret_data_wo_version = each.key == "BRIDGE_DATABASE_URL" ? local.database_url_version : var.secrets_version

  # The running revision still names the earlier version, and reads it whenever an instance starts.
  deletion_policy = "ABANDON"
}

locals {
  # The version that each setting names, including one that the module is given.
  secret_versions = merge(
    {
      for setting, secret in local.own_secrets :
      setting => "projects/${var.project_id}/secrets/${secret}/versions/${google_secret_manager_secret_version.this[setting].version}"
    },
    local.creates_database ? {} : { BRIDGE_DATABASE_URL = var.existing_database.url_secret_version },
  )

  # Where each secret is. This doesn't use the versions above, so that a new version doesn't replace a grant.
  secrets = merge(
    { for setting, secret in google_secret_manager_secret.this : setting => { project = secret.project, id = secret.secret_id } },
    local.creates_database ? {} : {
      BRIDGE_DATABASE_URL = regex("^projects/(?P<project>[^/]+)/secrets/(?P<id>[^/]+)/", var.existing_database.url_secret_version)
    },
  )
}

resource "google_secret_manager_secret_iam_member" "bridge" {
  for_each = {
    for pair in setproduct(setunion(keys(local.own_secrets), ["BRIDGE_DATABASE_URL"]), local.predefined_roles.bridge_on_secret) :
    join(" ", pair) => { setting = pair[0], role = pair[1] }
  }

  project   = local.secrets[each.value.setting].project
  secret_id = local.secrets[each.value.setting].id
  member    = local.bridge_member
  role      = each.value.role
}
