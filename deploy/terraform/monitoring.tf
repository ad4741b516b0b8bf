# The uptime check, alerts, log-based metrics and dashboard. The files in data/ define them.

locals {
  monitors = length(var.alerts) > 0

  placeholders = {
    project       = var.project_id
    platform      = "cloud-run"
    path          = "/health"
    resource_type = "cloud_run_revision"
    log_filter    = "resource.type=\"cloud_run_revision\" AND resource.labels.service_name=\"${var.service_name}\""
    logs_command  = "gcloud run services logs read ${var.service_name} --region=${local.region} --project=${var.project_id}"

    # These stay as they are, and are filled in where they are used. They vary, or a plan may not know them.
    host     = "$${host}"
    email    = "$${email}"
    check_id = "$${check_id}"
  }

  # Each placeholder stands inside a JSON string, so its value is escaped as one, without the outer quotes.
  escaped_placeholders = { for name, value in local.placeholders : name => regex("^\"(.*)\"$", jsonencode(value))[0] }

  alert_data  = jsondecode(templatefile("${path.module}/data/alerts.json", local.escaped_placeholders))
  metric_data = jsondecode(templatefile("${path.module}/data/metrics.json", local.escaped_placeholders))
}

resource "google_monitoring_notification_channel" "email" {
  for_each = toset([for email in var.alerts : lower(email)])

  project      = var.project_id
  type         = local.alert_data.channel.type
  display_name = replace(local.alert_data.channel.displayName, "$${email}", each.key)
  labels       = { for name, value in local.alert_data.channel.labels : name => replace(value, "$${email}", each.key) }

  # Google refuses to delete a channel that a policy uses. This makes Terraform update the policies first.
  lifecycle {
    create_before_destroy = true
  }

  depends_on = [google_project_service.this]
}

resource "google_monitoring_uptime_check_config" "health" {
  count = local.monitors ? 1 : 0

  project      = var.project_id
  display_name = local.alert_data.uptime_check.displayName
  period       = local.alert_data.uptime_check.period
  timeout      = local.alert_data.uptime_check.timeout

  monitored_resource {
    type   = local.alert_data.uptime_check.monitoredResource.type
    labels = { for name, value in local.alert_data.uptime_check.monitoredResource.labels : name => replace(value, "$${host}", local.host) }
  }

  http_check {
    path         = local.alert_data.uptime_check.httpCheck.path
    port         = local.alert_data.uptime_check.httpCheck.port
    use_ssl      = local.alert_data.uptime_check.httpCheck.useSsl
    validate_ssl = local.alert_data.uptime_check.httpCheck.validateSsl
  }

  depends_on = [google_cloud_run_v2_service.this]
}

resource "google_monitoring_alert_policy" "this" {
  for_each = { for key, policy in local.alert_data.policies : key => policy if local.monitors }

  project               = var.project_id
  display_name          = each.value.displayName
  combiner              = each.value.combiner
  notification_channels = [for channel in google_monitoring_notification_channel.email : channel.name]

  documentation {
    content   = each.value.documentation.content
    mime_type = each.value.documentation.mimeType
  }

  dynamic "conditions" {
    for_each = each.value.conditions

    content {
      display_name = conditions.value.displayName

      dynamic "condition_matched_log" {
        for_each = try([conditions.value.conditionMatchedLog], [])

        content {
          filter = condition_matched_log.value.filter
        }
      }

      dynamic "condition_threshold" {
        for_each = try([conditions.value.conditionThreshold], [])
        iterator = threshold

        content {
          filter          = replace(threshold.value.filter, "$${check_id}", google_monitoring_uptime_check_config.health[0].uptime_check_id)
          comparison      = threshold.value.comparison
          threshold_value = threshold.value.thresholdValue
          duration        = threshold.value.duration

          dynamic "aggregations" {
            for_each = threshold.value.aggregations

            content {
              alignment_period     = aggregations.value.alignmentPeriod
              per_series_aligner   = aggregations.value.perSeriesAligner
              cross_series_reducer = aggregations.value.crossSeriesReducer
              group_by_fields      = aggregations.value.groupByFields
            }
          }
        }
      }
    }
  }

  dynamic "alert_strategy" {
    for_each = try([each.value.alertStrategy], [])

    content {
      auto_close = alert_strategy.value.autoClose

      notification_rate_limit {
        period = alert_strategy.value.notificationRateLimit.period
      }
    }
  }

  # Google refuses to delete an uptime check that a policy uses. So when a new host replaces the check, the
  # policies are replaced too, which deletes them first.
  lifecycle {
    replace_triggered_by = [google_monitoring_uptime_check_config.health[0].id]
  }
}

resource "google_logging_metric" "this" {
  for_each = { for name, metric in local.metric_data : name => metric if local.monitors }

  project          = var.project_id
  name             = each.key
  description      = each.value.description
  filter           = each.value.filter
  label_extractors = try(each.value.labelExtractors, null)
  value_extractor  = try(each.value.valueExtractor, null)

  metric_descriptor {
    metric_kind = each.value.metricDescriptor.metricKind
    value_type  = each.value.metricDescriptor.valueType
    unit        = each.value.metricDescriptor.unit

    dynamic "labels" {
      for_each = try(each.value.metricDescriptor.labels, [])

      content {
        key         = labels.value.key
        value_type  = labels.value.valueType
        description = labels.value.description
      }
    }
  }

  dynamic "bucket_options" {
    for_each = try([each.value.bucketOptions.exponentialBuckets], [])

    content {
      exponential_buckets {
        num_finite_buckets = bucket_options.value.numFiniteBuckets
        growth_factor      = bucket_options.value.growthFactor
        scale              = bucket_options.value.scale
      }
    }
  }

  depends_on = [google_project_service.this]
}

resource "google_monitoring_dashboard" "this" {
  count = local.monitors ? 1 : 0

  project        = var.project_id
  dashboard_json = templatefile("${path.module}/data/dashboard.json", local.escaped_placeholders)

  depends_on = [google_logging_metric.this]
}
