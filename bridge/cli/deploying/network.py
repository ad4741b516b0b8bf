"""Checks the VPC network over which the service reaches a database that has no public address.

Problems are recorded in `project.preflight`: `block` for an obstacle that stops the deploy, and `note` for a
warning.
"""

import re

from bridge.base.values import Json
from bridge.cli.deploying.gcloud import GcloudFailed
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.service import Network
from bridge.cli.deploying.step import Problem

_ID = r"[a-z](?:[a-z0-9-]*[a-z0-9])?"
_PROJECT = r"(?:.*?\bprojects/([a-z0-9][a-z0-9.:-]*)/)?"
# `_NETWORK` captures the project and the name. `_SUBNET` captures the project, the region and the name.
_NETWORK = re.compile(rf"{_PROJECT}(?:global/networks/)?({_ID})/?")
_SUBNET = re.compile(rf"{_PROJECT}(?:regions/([a-z0-9-]+)/subnetworks/)?({_ID})/?")
_PEERING = "servicenetworking-googleapis-com"  # the peering that private services access creates
_LONGEST_PREFIX = 26  # Cloud Run needs a subnet of at least this size; a longer prefix is a smaller subnet


def read_network(project: Project, region: str, network: str, subnet: str) -> Network:
    """Read --network and --subnet, each a name, a resource name or a URL.

    Either of them may name the project that holds the network, which in a Shared VPC is called the host.
    """
    network_match, subnet_match = _NETWORK.fullmatch(network), _SUBNET.fullmatch(subnet)
    if not network_match or not subnet_match:
        raise Problem(
            "Pass --network and --subnet together, each with a name such as default, or a resource name. "
            f"List them with: gcloud compute networks subnets list --regions={region} --project={project.id}"
        )
    network_project, network_name = network_match.groups()
    subnet_project, subnet_region, subnet_name = subnet_match.groups()
    if subnet_region not in (None, region):
        raise Problem(
            f"--subnet is in {subnet_region}, but the service runs in {region}. Give one that is there."
        )
    host = network_project or subnet_project or project.id
    subnet = f"projects/{subnet_project or host}/regions/{region}/subnetworks/{subnet_name}"
    return Network(f"projects/{host}/global/networks/{network_name}", subnet)


def check_subnet(project: Project, network: Network) -> None:
    """Record an obstacle unless Cloud Run can use the subnet."""
    _, host, _, region, _, name = network.subnet.split("/")  # projects/HOST/regions/REGION/subnetworks/NAME
    try:
        subnet = project.run(
            "compute", "networks", "subnets", "describe", name, f"--region={region}", in_project=host
        )
    except GcloudFailed as failure:
        project.preflight.block(
            f"{failure}\nCheck --subnet. A network administrator of {host} can show it to you."
        )
        return
    if not subnet["network"].endswith(network.name) or _prefix_length(subnet) > _LONGEST_PREFIX:
        project.preflight.block(
            f"Cloud Run needs a subnet of {network.name} that is /26 or larger, and {name} is not. "
            f"Pass another --subnet. A network administrator of {host} can make one."
        )
    if host != project.id:
        agent = f"service-{project.number}@serverless-robot-prod.iam.gserviceaccount.com"
        project.preflight.note(
            f"Not checked: on a Shared VPC, {agent} needs roles/compute.networkUser in {host}."
        )


def _prefix_length(subnet: Json) -> int:
    """Return the number after the slash in a subnet's range, such as 24 for 10.0.0.0/24."""
    return int(subnet["ipCidrRange"].partition("/")[2])


def check_peering(project: Project, network: Network) -> None:
    """Record an obstacle unless the network has private services access.

    deploy doesn't set that up itself, because it permanently takes a range of the organisation's addresses.
    """
    _, host, _, _, name = network.name.split("/")  # projects/HOST/global/networks/NAME
    try:
        peerings = project.run("compute", "networks", "describe", name, in_project=host).get("peerings", [])
    except GcloudFailed:
        project.preflight.note(
            f"Not checked: whether {name} has the private services access that Cloud SQL needs."
        )
        return
    if not any(each["name"] == _PEERING for each in peerings):
        where = f"--network={name} --project={host}"
        project.preflight.block(
            f"Cloud SQL needs private services access in {name}. A network administrator of {host} can run:\n"
            f"gcloud services enable servicenetworking.googleapis.com --project={host}\n"
            f"gcloud compute addresses create google-services --global --purpose=VPC_PEERING "
            f"--prefix-length=20 {where}\n"
            f"gcloud services vpc-peerings connect --ranges=google-services {where}"
        )
