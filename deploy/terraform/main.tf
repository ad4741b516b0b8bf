# Reads the variables into the form that the other files use, and enables the APIs.

data "google_project" "this" {
  project_id = var.project_id
}

locals {
  # The name of each resource. A project has only one Chat app, so it needs only one set.
  name = "chat-bridge"

  # By this label, chat-bridge deploy knows to leave the service alone.
  labels = merge(var.labels, { managed-by = "terraform" })

  signs_in      = var.identity == "user"
  region        = coalesce(var.region, local.continent_of[local.apps[0]] == "eu" ? "europe-west1" : "us-central1")
  max_instances = coalesce(var.max_instances, var.always_on ? 1 : 3)
}

# People
locals {
  domain_pattern   = "([a-z0-9-]+\\.)+[a-z][a-z0-9-]+"
  email_pattern    = "[\\w'+%.-]+@${local.domain_pattern}"
  audience_pattern = "(?i)^((group:)?${local.email_pattern}|${local.domain_pattern})$"

  allow             = sort(distinct([for entry in var.allow : lower(entry)]))
  approvers         = sort(distinct([for entry in var.approvers : lower(entry)]))
  allows_one_person = can(regex("^${local.email_pattern}$", join(",", local.allow)))
}

# Apps. Each list holds resource names, in the order of var.apps.
locals {
  app_pattern = "^(?:https://ces\\.cloud\\.google\\.com/)?(projects/[a-z][\\w.:-]*/locations/[\\w-]+/apps/[\\w-]+)(?:[/?#].*)?$"

  apps         = distinct([for app in var.apps : regex(local.app_pattern, app)[0]])
  project_of   = { for app in local.apps : app => split("/", app)[1] }
  continent_of = { for app in local.apps : app => startswith(lower(split("/", app)[3]), "eu") ? "eu" : "us" }

  # Other variables name an app by its resource name, or by its id if no other app has the same.
  apps_by_id = { for app in local.apps : basename(app) => app... }
  app_named = merge(
    { for app in local.apps : app => app },
    { for id, apps in local.apps_by_id : id => apps[0] if length(apps) == 1 },
  )

  rule_of        = { for name, rule in var.rules : local.app_named[name] => rule if rule != "approver" }
  read_only_apps = [for app in local.apps : app if lookup(local.rule_of, app, "") == "read-only"]
  try_apps       = [for app in local.apps : app if contains([for name in var.try_apps : local.app_named[name]], app)]
  release_apps   = [for app in local.apps : app if contains([for name in var.release_apps : local.app_named[name]], app)]
}

# The network. If either of its names gives the host project of a Shared VPC, both are in that project.
locals {
  network_host = try(regex("projects/([^/]+)/", "${var.network.name} ${var.network.subnet}")[0], var.project_id)
  network = var.network == null ? null : {
    name   = "projects/${local.network_host}/global/networks/${basename(var.network.name)}"
    subnet = "projects/${local.network_host}/regions/${local.region}/subnetworks/${basename(var.network.subnet)}"
  }
}

locals {
  apis = concat(
    ["ces", "chat", "cloudidentity", "cloudresourcemanager", "gsuiteaddons", "iam", "iamcredentials"],
    ["run", "secretmanager", "sqladmin", "storage"],
    var.always_on ? [] : ["cloudtasks"],
    local.monitors ? ["logging", "monitoring"] : [],
    var.network == null ? [] : ["servicenetworking"],
  )
}

resource "google_project_service" "this" {
  for_each = toset(var.enable_apis ? local.apis : [])

  project            = var.project_id
  service            = "${each.key}.googleapis.com"
  disable_on_destroy = false
}
