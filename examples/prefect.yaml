# Deployments of Sparring's flows to a work pool of your own. Its workers need Sparring installed. In this folder:
#   prefect work-pool create lab --type process
#   prefect deploy --all
#   prefect worker start --pool lab
name: sparring
pull: [] # the flows are imported from the installed package, so there is no code to fetch

deployments:
  - name: unit-war
    entrypoint: sparring.flows.deployable.tournament
    work_pool:
      name: lab
    parameters:
      spec:
        game: unit_war
        agents: [broccoli, carrot, eggplant]
        deals: 100000

  - name: champion
    entrypoint: sparring.flows.deployable.evolve
    work_pool:
      name: lab
    schedules:
      - cron: 0 2 * * *
        timezone: Europe/Berlin
    parameters:
      spec:
        game: holdem(players=8)
        name: champion
        continue: true
        minutes: 10
