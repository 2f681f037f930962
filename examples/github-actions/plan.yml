name: plan
on: pull_request
permissions:
  id-token: write
  pull-requests: write
jobs:
  plan:
    # A plan renders the branch on the fleet, so it is never made for a fork.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted]   # any runner that has brine and gh
    env:
      BRINE_URL: https://brine.example.com:8000
      COMMIT: ${{ github.event.pull_request.head.sha }}
      PULL_REQUEST: ${{ github.event.pull_request.html_url }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - name: Plan, and comment on the pull request
        shell: bash
        run: |
          BRINE_PASSWORD=$(curl -fsS -H "Authorization: Bearer $ACTIONS_ID_TOKEN_REQUEST_TOKEN" \
            "$ACTIONS_ID_TOKEN_REQUEST_URL&audience=$BRINE_URL" | jq -r .value)
          export BRINE_PASSWORD
          status=0
          brine plan --eauth oidc --out markdown "$COMMIT" 'web*' >plan.md || status=$?
          if [ -s plan.md ]; then gh pr comment "$PULL_REQUEST" --body-file plan.md; fi
          # 3 means changes, and 4 that a part is unknown. The comment says which.
          case $status in 0 | 3 | 4) ;; *) exit "$status" ;; esac
