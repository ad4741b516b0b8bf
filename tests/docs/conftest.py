from tests.deploy.conftest import terminal

__all__ = ["terminal"]
