"""CaSiNo (Chawla et al., NAACL 2021) in paired worlds: two campers divide food, water and firewood."""
