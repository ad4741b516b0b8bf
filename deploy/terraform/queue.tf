# The Cloud Tasks queue that starts the bridge's background work. An always-on service needs none.

locals {
  tasks_per_instance = 60 # of an instance's 80 requests, which leaves room for webhooks
  tasks_agent        = "service-${data.google_project.this.number}@gcp-sa-cloudtasks.iam.gserviceaccount.com"
}

resource "google_cloud_tasks_queue" "this" {
  count = var.always_on ? 0 : 1

  project  = var.project_id
  location = local.region
  name     = local.name

  rate_limits {
    max_concurrent_dispatches = local.max_instances * local.tasks_per_instance
  }

  # A short backoff resumes a cut answer soon, and this many attempts outlast hours of outage.
  retry_config {
    max_attempts = 1000
    min_backoff  = "1s"
    max_backoff  = "30s"
  }

  depends_on = [google_project_service.this]
}

resource "google_cloud_tasks_queue_iam_member" "bridge" {
  for_each = toset(var.always_on ? [] : local.predefined_roles.bridge_on_queue)

  project  = var.project_id
  location = local.region
  name     = google_cloud_tasks_queue.this[0].name
  member   = local.bridge_member
  role     = each.key
}

# Each task carries a token of the bridge's account. Both the bridge, which creates the task, and Cloud Tasks'
# agent, which sends it, must be allowed to act as that account.
resource "google_service_account_iam_member" "bridge" {
  for_each = toset(var.always_on ? [] : local.predefined_roles.bridge_on_own_account)

  service_account_id = google_service_account.bridge.name
  member             = local.bridge_member
  role               = each.key
}

resource "google_service_account_iam_member" "tasks_agent" {
  for_each = toset(var.always_on ? [] : local.predefined_roles.tasks_agent_on_bridge_account)

  service_account_id = google_service_account.bridge.name
  member             = "serviceAccount:${local.tasks_agent}"
  role               = each.key

  depends_on = [google_cloud_tasks_queue.this]
}
