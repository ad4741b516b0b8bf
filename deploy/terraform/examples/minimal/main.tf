# The smallest set-up: a bridge that answers one person, and may only read one app.

variable "project_id" {
  description = "The project that holds the CX Agent Studio app, and that gets the Chat app."
  type        = string
}

variable "app_id" {
  description = "The last part of the app's resource name."
  type        = string
}

variable "email" {
  description = "Your email."
  type        = string
}

variable "image" {
  description = "Your build of deploy/Dockerfile."
  type        = string
}

variable "database_password" {
  description = "The password for the new database. Give the same one in every run."
  type        = string
  sensitive   = true
  ephemeral   = true
}

module "chat_bridge" {
  source = "../.."

  project_id        = var.project_id
  image             = var.image
  apps              = ["projects/${var.project_id}/locations/us/apps/${var.app_id}"]
  allow             = [var.email]
  operators         = ["user:${var.email}"]
  database_password = var.database_password
}

output "register_command" {
  description = "Run this next, to configure the Chat app."
  value       = module.chat_bridge.register_command
}
