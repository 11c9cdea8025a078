services:
  appended: { profiles: [debug] }
  freed: { profiles: !reset [] }
