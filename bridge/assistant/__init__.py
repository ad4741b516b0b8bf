"""The client for CX Agent Studio's assistant, with its events, histories and files."""
