"""A model of Wormhole's arithmetic, from measurements on Tenstorrent's simulator."""
