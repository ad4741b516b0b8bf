# Calls the module with values that aren't known until the apply, as when one configuration also makes the
# network or the database. The plan fails if a count or a for_each depends on any of them.

terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

resource "terraform_data" "unknown" {}

locals {
  unknown = terraform_data.unknown.id
}

module "on_a_new_network" {
  source = "../.."

  project_id        = "sandbox-project"
  image             = local.unknown
  apps              = ["projects/sandbox-project/locations/us/apps/support"]
  allow             = ["example.com"]
  alerts            = ["ops@example.com"]
  network           = { name = local.unknown, subnet = local.unknown }
  database_password = "a-password-for-tests"

  depends_on = [terraform_data.unknown] # which also delays reading the project's number
}

module "with_a_new_database" {
  source = "../.."

  project_id        = "sandbox-project"
  image             = local.unknown
  apps              = ["projects/sandbox-project/locations/us/apps/support"]
  allow             = ["example.com"]
  existing_database = { url_secret_version = local.unknown, sql_instances = [local.unknown] }
}
