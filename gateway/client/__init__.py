"""The gateway's own clients: the commands' requests, `murmux talk` and the Halo bridge."""
