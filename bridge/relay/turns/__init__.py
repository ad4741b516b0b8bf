"""The background job that sends a conversation's requests to the assistant and writes the answers to Chat.

One request with its answer is called a turn. Start reading at run.py.
"""
