"""What ``fishplate traci`` reads for the gateway, which knows only the protocol."""
