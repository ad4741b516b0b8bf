# A team's set-up, which github-actions.yml applies. Replace the app and the addresses with your own.

terraform {
  backend "gcs" {
    prefix = "chat-bridge" # the workflow names the bucket
  }
}

variable "project_id" {
  description = "The project for the Chat app and the service."
  type        = string
}

variable "region" {
  description = "Where the service runs."
  type        = string
}

variable "image" {
  description = "The image that the workflow built."
  type        = string
}

variable "database_password" {
  description = "The password for the database. Give the same one in every run."
  type        = string
  sensitive   = true
  ephemeral   = true
}

module "chat_bridge" {
  source = "../.."

  project_id        = var.project_id
  region            = var.region
  image             = var.image
  database_password = var.database_password

  apps      = ["projects/${var.project_id}/locations/us/apps/support"]
  allow     = ["example.com"]
  approvers = ["alex@example.com"]
  roles     = ["agentEditor", "toolsEditor"]
  operators = ["group:platform@example.com"]
  alerts    = ["platform@example.com"]
}
