include: [deep/compose.yaml]
