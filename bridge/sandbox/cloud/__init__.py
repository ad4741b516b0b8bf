"""Fakes of the smaller Google Cloud services: Storage, Secret Manager and Cloud Identity's groups."""
