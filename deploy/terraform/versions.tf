terraform {
  # Write-only arguments, which keep passwords out of the plan and the state, need 1.11.
  required_version = ">= 1.11"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 7.33"
    }
  }
}
