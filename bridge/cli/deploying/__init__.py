"""The deploy and register commands.

deploy reads what exists, lists the steps that are missing, asks, and takes them. It remembers nothing between
runs except in the project itself. So a second run changes only what differs, and a run after a failure
continues where that one stopped.

Start at `procedure`. `choices` settles the options, `plan` puts the steps in order, and most other modules
return the steps for one kind of resource. Making a step changes nothing; only taking it does.

The "operator" is whoever runs the command. "The bridge" is the service, or its service account.
"""
