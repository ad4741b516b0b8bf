"""The deploy and register commands.

deploy reads what exists in the Cloud project, lists the steps that are missing, asks for confirmation, and
runs the steps. It keeps no state outside the project. So a second run changes only what differs, and a run
after a failure continues where the failed run stopped.

Start at `procedure`. `choices` resolves the options, `plan` puts the steps in order, and most other modules
return the steps for one kind of resource. Building a step changes nothing; only its `take` does.

The "operator" is whoever runs the command. "The bridge" is the service, or its service account.
"""
