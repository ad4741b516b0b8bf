"""Uses the CX Agent Studio API for everything but the assistant: an app's resources, changelog and agent."""
