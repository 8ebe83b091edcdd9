"""The six families. Each module holds one family's verifier, sampler and wording."""

from typing import Any

from social_envs.hico.families.authorization import Authorization
from social_envs.hico.families.bounded_quantity import BoundedQuantity
from social_envs.hico.families.joint_scheduling import JointScheduling
from social_envs.hico.families.resource_allocation import ResourceAllocation
from social_envs.hico.families.set_consent import SetConsent
from social_envs.hico.families.shared_resource import SharedResource
from social_envs.hico.family import Family

_ALL: list[type[Family[Any]]] = [
    ResourceAllocation,
    Authorization,
    BoundedQuantity,
    JointScheduling,
    SharedResource,
    SetConsent,
]
FAMILIES = {family.name: family for family in _ALL}  # of the shipped suite
KNOWN_FAMILIES = dict(FAMILIES)  # users' own join these
