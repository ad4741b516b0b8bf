"""CX Agent Studio beyond its assistant: an app's resources, their changelog, and its agent."""
