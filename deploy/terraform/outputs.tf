output "url" {
  description = "The service's URL, which is the Chat app's HTTP endpoint."
  value       = local.url
}

output "service_name" {
  description = "The Cloud Run service's name."
  value       = google_cloud_run_v2_service.this.name
}

output "region" {
  description = "Where the service runs."
  value       = google_cloud_run_v2_service.this.location
}

output "service_account_email" {
  description = "The bridge's account. Add it to each Google Group in allow or approvers, so that it can see the members."
  value       = google_service_account.bridge.email
}

output "buckets" {
  description = "The names of the attachments buckets."
  value       = keys(local.buckets)
}

output "database_instance" {
  description = "The name of the Cloud SQL instance that the module created, or null."
  value       = one(google_sql_database_instance.this[*].name)
}

output "register_command" {
  description = "The command that configures the Chat app, which Terraform can't do. Run it after the first apply and after each upgrade."
  value       = "chat-bridge register cloud-run --project ${var.project_id} --region ${local.region} --service ${google_cloud_run_v2_service.this.name}"
}
