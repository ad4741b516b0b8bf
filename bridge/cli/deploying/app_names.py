"""Reads the parts of a CX Agent Studio app's resource name: projects/PROJECT/locations/LOCATION/apps/APP."""


def project_in(app: str) -> str:
    """Return the project in an app's resource name, which is either the project's id or its number."""
    return app.split("/")[1]


def location_in(app: str) -> str:
    """Return the location in an app's resource name, such as "us"."""
    return app.split("/")[3]
