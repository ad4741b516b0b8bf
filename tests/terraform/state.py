"""Reads a state that Terraform or OpenTofu printed, in the terms of the stand-in for Google Cloud."""

# For each type of IAM grant, the kind of resource that it is on and the argument that names that resource.
_GRANTED_ON = {
    "google_project_iam_member": ("project", "project"),
    "google_service_account_iam_member": ("account", "service_account_id"),
    "google_cloud_tasks_queue_iam_member": ("queue", "name"),
    "google_storage_bucket_iam_member": ("bucket", "bucket"),
    "google_secret_manager_secret_iam_member": ("secret", "secret_id"),
}


class State:
    def __init__(self, printed):
        values = printed.get("values", printed)  # the two programs nest it differently
        self.resources = values["root_module"]["resources"]
        self.outputs = {name: each["value"] for name, each in values["outputs"].items()}

    def all(self, resource_type):
        return [each["values"] for each in self.resources if each["type"] == resource_type]

    def one(self, resource_type):
        [values] = self.all(resource_type)
        return values

    @property
    def variables(self):
        [container] = self.one("google_cloud_run_v2_service")["template"][0]["containers"]
        return {each["name"]: each["value"] for each in container["env"]}

    @property
    def custom_roles(self):
        """Each custom role's permissions, by its full name."""
        return {
            f"projects/{role['project']}/roles/{role['role_id']}": set(role["permissions"])
            for role in self.all("google_project_iam_custom_role")
        }

    @property
    def bindings(self):
        """Each grant's resource, member and role, followed by any condition's title and expression."""
        found = set()
        for each in self.resources:
            if "_iam_" in each["type"] and each["type"] != "google_project_iam_custom_role":
                kind, argument = _GRANTED_ON[each["type"]]
                grant = each["values"]
                binding = (f"{kind}/{grant[argument].rpartition('/')[2]}", grant["member"], grant["role"])
                for condition in grant.get("condition") or ():
                    binding += (condition["title"], condition["expression"])
                found.add(binding)
        return found
