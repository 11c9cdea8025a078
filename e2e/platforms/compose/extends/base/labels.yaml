services:
  labelled: { labels: [team=a, tier=none] }
