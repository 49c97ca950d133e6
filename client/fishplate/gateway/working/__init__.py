"""The railway as SUMO works one: trains on routes of edges, past rail signals with links."""
