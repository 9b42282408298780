"""Files and nothing else: discovery, reading, notebooks, requirements, patches, writing."""
