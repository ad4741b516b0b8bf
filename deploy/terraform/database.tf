# A small Cloud SQL instance, unless the bridge is given a database that exists.

locals {
  creates_database = var.existing_database == null

  # The smallest tier with six connections for each instance, since old and new ones overlap in a deploy.
  fitting_tier = local.max_instances <= 3 ? "db-f1-micro" : local.max_instances <= 7 ? "db-g1-small" : "db-custom-1-3840"

  # Cloud Run's socket works only for an instance with a public address.
  own_sockets = var.network == null ? ["${var.project_id}:${local.region}:${local.name}"] : []
  sql_sockets = local.creates_database ? local.own_sockets : var.existing_database.sql_instances

  # A write-only value is sent again only when its version changes. The user's password and the secret with the
  # URL share this one, so that they always agree. It also changes when the database's address does.
  database_url_version = parseint(substr(sha256(jsonencode([var.secrets_version, local.region, local.network])), 0, 7), 16) + 1
}

resource "google_sql_database_instance" "this" {
  count = local.creates_database ? 1 : 0

  project             = var.project_id
  region              = local.region
  name                = local.name
  database_version    = "POSTGRES_17"
  deletion_protection = var.deletion_protection

  settings {
    edition                     = "ENTERPRISE" # the default edition has no small tier
    tier                        = coalesce(var.database_tier, local.fitting_tier)
    deletion_protection_enabled = var.deletion_protection
    user_labels                 = local.labels

    backup_configuration {
      enabled    = true
      start_time = "03:00"
      location   = var.database_backup_location
    }

    # No network is authorised, so a public address admits only Cloud SQL's own connectors, which check IAM.
    ip_configuration {
      ipv4_enabled    = var.network == null
      private_network = try(local.network.name, null)
      ssl_mode        = "ENCRYPTED_ONLY"
    }
  }

  depends_on = [google_project_service.this]
}

# The database and its user go when the instance does. PostgreSQL refuses to drop them while they are in use.
resource "google_sql_database" "bridge" {
  count = local.creates_database ? 1 : 0

  project         = var.project_id
  instance        = google_sql_database_instance.this[0].name
  name            = "bridge"
  deletion_policy = "ABANDON"
}

resource "google_sql_user" "bridge" {
  count = local.creates_database ? 1 : 0

  project             = var.project_id
  instance            = google_sql_database_instance.this[0].name
  name                = "bridge"
  password_wo         = var.database_password
  password_wo_version = local.database_url_version
  deletion_policy     = "ABANDON"
}

locals {
  database_url = !local.creates_database ? null : join("", [
    "postgresql://${google_sql_user.bridge[0].name}:${var.database_password}@",
    var.network == null
    ? "/${google_sql_database.bridge[0].name}?host=/cloudsql/${local.own_sockets[0]}"
    : "${google_sql_database_instance.this[0].private_ip_address}/${google_sql_database.bridge[0].name}?sslmode=require",
  ])
}

resource "google_project_iam_member" "database" {
  for_each = toset(length(local.sql_sockets) > 0 ? local.predefined_roles.bridge_on_database_project : [])

  project = regex("^(.+):[^:]+:[^:]+$", local.sql_sockets[0])[0]
  member  = local.bridge_member
  role    = each.key
}
