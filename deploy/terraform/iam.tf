# The bridge's service account, and what it may do in the projects that hold the apps.

resource "google_service_account" "bridge" {
  project      = var.project_id
  account_id   = local.name
  display_name = local.name

  depends_on = [google_project_service.this]
}

resource "google_service_account_iam_member" "operator" {
  for_each = {
    for pair in setproduct(distinct(var.operators), local.predefined_roles.operator_on_bridge_account) :
    join(" ", pair) => { member = pair[0], role = pair[1] }
  }

  service_account_id = google_service_account.bridge.name
  member             = each.value.member
  role               = each.value.role
}

locals {
  bridge_member = "serviceAccount:${google_service_account.bridge.email}"

  role_data        = jsondecode(file("${path.module}/data/roles.json"))
  predefined_roles = local.role_data.predefined_roles
  viewer           = "roles/ces.viewer"

  # The assistant can do nothing unless it may read the app, so the viewer's role is added if no other reads.
  named_roles  = [for role in var.roles : "roles/ces.${trimprefix(role, "roles/ces.")}"]
  may_read     = anytrue([for role in local.named_roles : local.role_data.studio_roles[role].includes_read_permissions])
  studio_roles = sort(distinct(concat(local.named_roles, local.may_read ? [] : [local.viewer])))

  # When people sign in, the bridge's account gets no role on the apps.
  apps_by_project = { for app in local.apps : local.project_of[app] => app... if !local.signs_in }

  # A grant's role is Google's name for it, or a key of feature_roles. Its app is "" for the whole project.
  studio_grants = flatten([
    for project, apps in local.apps_by_project :
    length(setintersection(apps, local.read_only_apps)) == 0
    ? [for role in local.studio_roles : { project = project, role = role, app = "" }]
    # The conditions name the apps that may change, and not the read-only ones, so that they fail safe if
    # Google spells a name differently.
    : concat(
      [{ project = project, role = local.viewer, app = "" }],
      [
        for pair in setproduct(setsubtract(local.studio_roles, [local.viewer]), setsubtract(apps, local.read_only_apps)) :
        { project = project, role = pair[0], app = pair[1] }
      ],
    )
  ])
  other_grants = flatten([
    for project, apps in local.apps_by_project : [
      [for role in local.predefined_roles.bridge_on_app_project : { project = project, role = role, app = "" }],
      [{ project = project, role = "sessions", app = "" }],
      [for app in setintersection(apps, local.try_apps) : { project = project, role = "try", app = app }],
      [for app in setintersection(apps, local.release_apps) : { project = project, role = "release", app = app }],
    ]
  ])
  grants = concat(local.studio_grants, local.other_grants)

  # Google's roles also read customers' conversations, so by default a custom copy replaces each of them.
  custom_role_data = merge(
    local.role_data.feature_roles,
    { for name, role in local.role_data.studio_roles : name => role if !var.conversations },
  )
}

resource "google_project_iam_custom_role" "this" {
  for_each = {
    for grant in distinct([for grant in local.grants : { project = grant.project, role = grant.role }]) :
    "${grant.project} ${grant.role}" => merge(local.custom_role_data[grant.role], { project = grant.project })
    if contains(keys(local.custom_role_data), grant.role)
  }

  project     = each.value.project
  role_id     = "${each.value.id}${var.custom_role_suffix}"
  title       = "${local.name} ${trimprefix(each.value.id, "chatBridge")}"
  description = each.value.description

  # A role's optional_permissions are left out, because IAM may refuse them, which would fail the apply.
  permissions = concat(
    each.value.permissions,
    try(each.value.includes_read_permissions, false) ? local.role_data.read_permissions : [],
  )

  depends_on = [google_project_service.this]
}

locals {
  custom_role_names = {
    for key, role in google_project_iam_custom_role.this : key => "projects/${role.project}/roles/${role.role_id}"
  }
}

resource "google_project_iam_member" "apps" {
  for_each = { for grant in local.grants : "${coalesce(grant.app, grant.project)} ${grant.role}" => grant }

  project = each.value.project
  member  = local.bridge_member
  role    = lookup(local.custom_role_names, "${each.value.project} ${each.value.role}", each.value.role)

  dynamic "condition" {
    for_each = compact([each.value.app])

    content {
      title      = local.role_data.app_condition.title
      expression = replace(local.role_data.app_condition.expression, "$${app}", condition.value)
    }
  }
}
