"""The Terraform module, run by Terraform and OpenTofu with a mock provider."""
