# The Cloud Storage buckets through which attachments reach the assistant.

locals {
  # Each bucket, with the apps that use it. The default is the one that the CX Agent Studio console uses.
  buckets = {
    for app in local.apps :
    coalesce(var.bucket, "${local.project_of[app]}-agent-assist-artifacts-${local.continent_of[app]}") => app...
  }
}

resource "google_storage_bucket" "attachments" {
  for_each = { for name, apps in local.buckets : name => apps[0] if !contains(var.existing_buckets, name) }

  project                     = local.project_of[each.value]
  name                        = each.key
  location                    = upper(coalesce(var.bucket_location, local.continent_of[each.value]))
  labels                      = local.labels
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  lifecycle_rule {
    action {
      type = "Delete"
    }
    condition {
      age = 63 # days, as in the bucket that the console makes
    }
  }

  depends_on = [google_project_service.this]
}

resource "google_storage_bucket_iam_member" "bridge" {
  for_each = {
    for pair in setproduct(keys(local.buckets), local.predefined_roles.bridge_on_bucket) :
    join(" ", pair) => { bucket = pair[0], role = pair[1] } if !local.signs_in
  }

  bucket = each.value.bucket
  member = local.bridge_member
  role   = each.value.role

  depends_on = [google_storage_bucket.attachments]
}
