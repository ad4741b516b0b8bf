# Where it runs

variable "project_id" {
  description = "The project for the Chat app and the service. A project can have only one Chat app."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^([a-z0-9.-]+:)?[a-z][a-z0-9-]{4,28}[a-z0-9]$", var.project_id))
    error_message = "project_id must be a project's id, such as my-project, and not its number or its name."
  }
}

variable "region" {
  description = "Where the service runs. The default is us-central1, or europe-west1 if the first app is in Europe."
  type        = string
  default     = null

  validation {
    condition     = var.region == null || can(regex("^[a-z]+-[a-z]+[0-9]+$", var.region))
    error_message = "region must be a region, such as us-central1 or europe-west1."
  }
}

variable "service_name" {
  description = "The Cloud Run service's name."
  type        = string
  default     = "chat-bridge"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z]([a-z0-9-]{0,47}[a-z0-9])?$", var.service_name))
    error_message = "service_name must be at most 49 lower-case letters, digits and hyphens, such as chat-bridge."
  }
}

variable "image" {
  description = "Your build of deploy/Dockerfile. Give each build its own tag or digest, or Terraform sees no change."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9][a-z0-9.-]*(/[a-z0-9][a-z0-9._-]*)+(:\\w[\\w.-]*)?(@sha256:[0-9a-f]{64})?$", var.image))
    error_message = "image must be an image's address, such as REGION-docker.pkg.dev/PROJECT/REPOSITORY/chat-bridge:TAG."
  }
}

variable "always_on" {
  description = "Whether turns run on an always-on CPU, without Cloud Tasks."
  type        = bool
  default     = false
  nullable    = false
}

variable "max_instances" {
  description = "The most instances, each of which runs 60 turns at once. The default is 3, or 1 with always_on."
  type        = number
  default     = null

  validation {
    # A queue runs at most 5,000 tasks at once.
    condition     = contains(range(1, 84), coalesce(var.max_instances, 1))
    error_message = "max_instances must be a whole number from 1 to 83."
  }

  validation {
    condition     = coalesce(var.max_instances, 1) <= 16 || var.database_tier != null || var.existing_database != null
    error_message = "More than 16 instances need a larger database. Set database_tier or existing_database, and allow six connections for each instance."
  }
}

variable "network" {
  description = "A VPC network and subnet for the service to join. A new database then gets no public address."
  type        = object({ name = string, subnet = string })
  default     = null

  validation {
    condition = var.network == null || can([
      regex("^(projects/[^/]+/global/networks/)?[a-z][a-z0-9-]*$", var.network.name),
      regex("^(projects/[^/]+/regions/${local.region}/subnetworks/)?[a-z][a-z0-9-]*$", var.network.subnet),
    ])
    error_message = "network needs a name and a subnet, each a short name or a resource name that starts with projects/. The subnet must be in the service's region."
  }
}

variable "enable_apis" {
  description = "Whether the module enables the APIs that the bridge needs. It never disables one."
  type        = bool
  default     = true
  nullable    = false
}

variable "labels" {
  description = "Labels for the service, and for the database, secrets and buckets that the module creates."
  type        = map(string)
  default     = {}
  nullable    = false
}

# The apps, and who may do what

variable "apps" {
  description = "The CX Agent Studio apps, each as its resource name or console URL. New conversations use the first."
  type        = list(string)
  nullable    = false

  validation {
    condition     = length(var.apps) > 0 && alltrue([for app in var.apps : can(regex(local.app_pattern, app))])
    error_message = "apps needs at least one app. Give each as projects/PROJECT/locations/LOCATION/apps/APP or as its console URL, with the project's id and not its number."
  }
}

variable "allow" {
  description = "The emails, domains and group:EMAIL entries that may ask."
  type        = list(string)
  nullable    = false

  validation {
    condition     = length(var.allow) > 0 && alltrue([for entry in var.allow : can(regex(local.audience_pattern, entry))])
    error_message = "allow needs at least one entry. Give each by itself, as alex@example.com, example.com or group:team@example.com."
  }
}

variable "approvers" {
  description = "Those among allow who may approve changes."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for entry in var.approvers : can(regex(local.audience_pattern, entry))])
    error_message = "Give each entry of approvers by itself, as alex@example.com, example.com or group:team@example.com."
  }

  validation {
    # A group may hold anyone, so this can be checked only for an email, and only if allow names no group.
    condition = anytrue([for entry in local.allow : startswith(entry, "group:")]) || alltrue([
      for entry in var.approvers : length(setintersection(local.allow, [lower(entry), regex("[^@]*$", lower(entry))])) > 0
      if strcontains(entry, "@") && !startswith(lower(entry), "group:")
    ])
    error_message = "Only those who may ask can press a button. Add each of the approvers to allow."
  }
}

variable "roles" {
  description = "Google's CX Agent Studio roles for the assistant, such as agentEditor. The default lets it only read."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition = alltrue([
      for role in var.roles : contains(keys(local.role_data.studio_roles), "roles/ces.${trimprefix(role, "roles/ces.")}")
    ])
    error_message = "Each of roles must be one of ${replace(join(", ", keys(local.role_data.studio_roles)), "roles/ces.", "")}."
  }

  validation {
    condition     = length(var.roles) == 0 || !local.signs_in
    error_message = "roles has no effect when people sign in, because each has their own roles. Leave it out."
  }
}

variable "conversations" {
  description = "Whether to grant Google's own roles, which let any asker have customers' conversations and audio read into a space."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !(var.conversations && local.signs_in)
    error_message = "conversations has no effect when people sign in, because each has their own roles. Leave it out."
  }
}

variable "rules" {
  description = "Who approves changes to an app, by its id or resource name: approver (the default), second-person or read-only."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = length(setsubtract(keys(var.rules), keys(local.app_named))) == 0
    error_message = "Each key of rules must name one of apps: ${join(", ", keys(local.app_named))}."
  }

  validation {
    condition     = length(distinct([for name in keys(var.rules) : lookup(local.app_named, name, name)])) == length(var.rules)
    error_message = "rules names an app twice, by its id and by its resource name. Keep one."
  }

  validation {
    condition     = length(setsubtract(values(var.rules), ["approver", "second-person", "read-only"])) == 0
    error_message = "Each rule must be approver, second-person or read-only."
  }

  validation {
    condition     = !contains(values(var.rules), "second-person") || (length(var.approvers) > 0 && !local.allows_one_person)
    error_message = "The rule second-person needs someone in approvers, and at least two people in allow."
  }
}

variable "try_apps" {
  description = "The apps whose agent /try may run, by id or resource name. A test costs money, and may call real tools."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(setsubtract(var.try_apps, keys(local.app_named))) == 0
    error_message = "Each of try_apps must name one of apps: ${join(", ", keys(local.app_named))}."
  }
}

variable "release_apps" {
  description = "The apps that may be released from Chat, by id or resource name. The bridge can then change what customers get."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(setsubtract(var.release_apps, keys(local.app_named))) == 0
    error_message = "Each of release_apps must name one of apps: ${join(", ", keys(local.app_named))}."
  }

  validation {
    condition     = !anytrue([for name in var.release_apps : contains(local.read_only_apps, lookup(local.app_named, name, name))])
    error_message = "An app can't be both read-only and released from Chat. Take it out of release_apps, or give it another rule."
  }
}

variable "operators" {
  description = "The IAM members who may act as the bridge's account, which chat-bridge doctor needs."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for member in var.operators : can(regex("^((user|group|serviceAccount):\\S+@|principal(Set)?://)\\S+$", member))])
    error_message = "Each of operators must be an IAM member, such as user:alex@example.com or group:ops@example.com."
  }
}

variable "custom_role_suffix" {
  description = "A number to add to each custom role's id, for when another bridge or a deleted role has taken that id."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^[0-9]{0,4}$", var.custom_role_suffix))
    error_message = "custom_role_suffix must be at most four digits, such as 2."
  }
}

# The bridge's other settings

variable "read_threads" {
  description = "Whether the assistant gets a thread's earlier messages. A Workspace administrator must approve this."
  type        = bool
  default     = false
  nullable    = false
}

variable "features" {
  description = "The Python modules of your own features. The image must contain them."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for name in var.features : can(regex("^[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)*$", name)) && !endswith(name, ".py")])
    error_message = "Each of features must be a module's name, such as oncall or acme.oncall, and not a file's."
  }
}

variable "settings" {
  description = "Any other settings, such as { BRIDGE_STREAMS = \"off\" }. They are in the plan and the state, so give no secret."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for name in keys(var.settings) : can(regex("^BRIDGE_[A-Z_]+$", name))])
    error_message = "Each key of settings must be a setting's whole name, such as BRIDGE_STREAMS."
  }

  validation {
    condition     = length(setintersection(keys(var.settings), local.reserved_settings)) == 0
    error_message = "settings can't hold ${join(", ", setintersection(keys(var.settings), local.reserved_settings))}. See the module's other variables."
  }
}

variable "alerts" {
  description = "The emails that are alerted. With any, the module also creates the log-based metrics and the dashboard."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for email in var.alerts : can(regex("^${local.email_pattern}$", lower(email)))])
    error_message = "Each of alerts must be one email address, such as ops@example.com."
  }
}

# Attachments

variable "bucket" {
  description = "One bucket for the attachments of all apps. By default, each app uses the one that its console uses."
  type        = string
  default     = null

  validation {
    condition     = var.bucket == null || can(regex("^[a-z0-9][a-z0-9._-]{1,220}[a-z0-9]$", var.bucket))
    error_message = "bucket must be a bucket's name without gs://, such as my-uploads."
  }
}

variable "existing_buckets" {
  description = "Those of the bridge's buckets that exist already. The module grants access to them, and doesn't create them."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(setsubtract(var.existing_buckets, keys(local.buckets))) == 0
    error_message = "Each of existing_buckets must be a bucket that the bridge uses: ${join(", ", keys(local.buckets))}. To use another, also set bucket."
  }
}

variable "bucket_location" {
  description = "Where new buckets are. The default is the app's continent."
  type        = string
  default     = null
}

# The database

variable "database_password" {
  description = "The password for the new database's user. Give the same one in every run. It is in neither the plan nor the state."
  type        = string
  default     = null
  sensitive   = true
  ephemeral   = true

  validation {
    # Such a password needs no escaping in the database's URL.
    condition     = var.existing_database != null || can(regex("^[A-Za-z0-9_-]{16,}$", var.database_password))
    error_message = "database_password must be at least 16 letters, digits, hyphens or underscores. Make one with: openssl rand -hex 24"
  }
}

variable "secrets_version" {
  description = "Raise this to store a new database_password, oauth_client_secret or token_keys. Terraform can't see them change."
  type        = number
  default     = 1
  nullable    = false

  validation {
    condition     = var.secrets_version >= 1 && floor(var.secrets_version) == var.secrets_version
    error_message = "secrets_version must be a whole number, from 1."
  }
}

variable "existing_database" {
  description = "Your own PostgreSQL database: the Secret Manager version that holds its URL, and its Cloud SQL instance if that URL names a socket."
  default     = null

  # sql_instances is a list so that a plan knows whether there is one, even if its name isn't known until the apply.
  type = object({ url_secret_version = string, sql_instances = optional(list(string), []) })

  validation {
    condition     = var.existing_database == null || can(regex("^projects/[\\w.:-]+/secrets/[\\w-]+/versions/\\w+$", var.existing_database.url_secret_version))
    error_message = "url_secret_version must be projects/PROJECT/secrets/NAME/versions/NUMBER, and not the URL itself."
  }

  validation {
    condition     = var.existing_database == null || can(regex("^([\\w.:-]+:[\\w-]+:[\\w-]+)?$", join(",", var.existing_database.sql_instances)))
    error_message = "sql_instances takes at most one connection name: PROJECT:REGION:INSTANCE."
  }
}

variable "database_tier" {
  description = "The new database's Cloud SQL tier. The default is the smallest that allows enough connections for max_instances."
  type        = string
  default     = null

  validation {
    condition     = var.database_tier == null || can(regex("^db-(f1-micro|g1-small|custom-[0-9]+-[0-9]+)$", var.database_tier))
    error_message = "database_tier must be db-f1-micro, db-g1-small or db-custom-CPUS-MEGABYTES."
  }
}

variable "database_backup_location" {
  description = "Where the new database's backups are. By default, Google keeps them anywhere on its continent."
  type        = string
  default     = null
}

variable "deletion_protection" {
  description = "Whether the new database is protected from deletion. Turn it off and apply before you destroy."
  type        = bool
  default     = true
  nullable    = false
}

# Sign-in

variable "identity" {
  description = "Whose rights the assistant has: the bridge's account (service), or each person's after they sign in (user)."
  type        = string
  default     = "service"
  nullable    = false

  validation {
    condition     = contains(["service", "user"], var.identity)
    error_message = "identity must be service or user."
  }
}

variable "oauth_client_id" {
  description = "For sign-in, the OAuth client's id."
  type        = string
  default     = null

  validation {
    condition     = local.signs_in ? can(regex("^\\S+\\.apps\\.googleusercontent\\.com$", var.oauth_client_id)) : var.oauth_client_id == null
    error_message = "Set identity = \"user\" and oauth_client_id together. The id ends in .apps.googleusercontent.com."
  }
}

variable "oauth_client_secret" {
  description = "For sign-in, the OAuth client's secret. It is in neither the plan nor the state."
  type        = string
  default     = null
  sensitive   = true
  ephemeral   = true

  validation {
    condition     = !local.signs_in || can(regex("^\\S+$", var.oauth_client_secret))
    error_message = "Sign-in needs oauth_client_secret, with no space or line break in it."
  }
}

variable "token_keys" {
  description = "For sign-in, the keys that encrypt people's tokens, separated by commas. They are in neither the plan nor the state."
  type        = string
  default     = null
  sensitive   = true
  ephemeral   = true

  validation {
    condition     = !local.signs_in || can(regex("^[\\w-]{43}=(,[\\w-]{43}=)*$", var.token_keys))
    error_message = "Sign-in needs token_keys. Make a key with: openssl rand -base64 32 | tr '+/' '-_'"
  }
}
