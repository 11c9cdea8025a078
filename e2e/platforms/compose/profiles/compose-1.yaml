services:
  always: { image: "always:1" }
  empty-list: { image: "empty:1", profiles: [] }
  active: { image: "active:1", profiles: [debug, tools] }
  inactive: { image: "inactive:1", profiles: [debug] }
  appended: { image: "appended:1", profiles: [tools] }
  freed: { image: "freed:1", profiles: [debug] }
  only-built: { build: . }
