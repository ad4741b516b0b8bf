"""Hides the credentials in an app's resources, and leaves names and logic readable."""

from bridge.studio.masking.fields import is_withheld, withheld_fields
from bridge.studio.masking.masker import Masker, holds_secret, secrets_in

__all__ = ["Masker", "holds_secret", "is_withheld", "secrets_in", "withheld_fields"]
