"""Hides the credentials in an app's resources, and leaves names and logic readable.

A credential is found in one of five ways, each in a module of its own:

- `shapes`: its format is recognisable anywhere, like that of a private key or a vendor's token.
- `literals`: it is a quoted value that is bound to, or compared with, a credential's name.
- `assignments`: it is an unquoted value after such a name, as in YAML, a shell or a connection string.
- `layout`: that name is on an earlier line, as in nested YAML or a table's heading.
- `prose`: a sentence gives it away, as in "The password is ...".

`names` judges what a name says about its value, and `values` whether a value could be a secret. `masker` puts
the findings together. Every pattern is bounded or never backtracks, so the time is linear in text length.
"""

from bridge.studio.masking.fields import is_withheld, withheld_fields
from bridge.studio.masking.masker import Masker, holds_secret, secrets_in

__all__ = ["Masker", "holds_secret", "is_withheld", "secrets_in", "withheld_fields"]
