"""The sandbox: local fakes of the Google services that the bridge calls, for tests and demonstrations.

The fakes are strict: they refuse any request that breaks a rule in Google's documentation.
"""
