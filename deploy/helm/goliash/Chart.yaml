apiVersion: v2
name: goliash
description: The Goliash server, which shows which version of every service runs in which environment
version: 0.1.0
