name: deploy
on:
  push:
    branches: [main]
permissions:
  id-token: write
jobs:
  deploy:
    runs-on: ubuntu-latest
    env:
      BRINE_URL: https://brine.example.com:8000
    steps:
      - name: Deploy, and wait for the result
        shell: bash
        run: |
          id_token=$(curl -fsS -H "Authorization: Bearer $ACTIONS_ID_TOKEN_REQUEST_TOKEN" \
            "$ACTIONS_ID_TOKEN_REQUEST_URL&audience=$BRINE_URL" | jq -r .value)
          token=$(curl -fsS "$BRINE_URL/login" -d eauth=oidc -d "token=$id_token" | jq -r '.return[0].token')
          # A proxy may cut the wait each minute. The key makes each new try join the first one's deploy.
          curl -sS --fail-with-body --retry 60 --retry-delay 1 "$BRINE_URL/hook/deploy/shop?wait=3600" \
            -H "X-Auth-Token: $token" -H "Idempotency-Key: $GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" \
            -H 'Content-Type: application/json' -d "{\"revision\": \"$GITHUB_SHA\"}"
