openapi: 3.0.3
info:
  title: brine
  version: "1"
  description: |
    salt-api's `rest_cherrypy` routes, brine's own, and the agent protocol. docs/guides/api.md is the guide.

    Where a body is shown as JSON, routes outside `/stream` and `/agent` also take it as YAML (`application/x-yaml`) or as
    a form, and answer in YAML if `Accept` asks. Fields are only ever added, so a client must ignore those it does not know.
servers:
  - url: https://localhost:8000
    description: Where `rest_cherrypy` says. The agent protocol is served on `interface:ret_port`.
security: [{header: []}, {bearer: []}, {cookie: []}, {query: []}]
tags:
  - {name: salt, description: Routes that salt-api has.}
  - {name: brine, description: Routes that only brine has.}
  - {name: agent, description: The agent protocol.}

paths:
  /:
    get:
      tags: [salt]
      summary: List the clients
      description: A browser gets the page that `app` names, if it is set.
      security: []
      responses:
        "200":
          description: A greeting.
          content:
            application/json:
              schema:
                type: object
                required: [return, clients]
                properties: {return: {type: string}, clients: {$ref: "#/components/schemas/Names"}}
            text/html: {}
    post:
      tags: [salt]
      summary: Run calls, in order
      requestBody: {$ref: "#/components/requestBodies/Lowstate"}
      responses:
        "200": {$ref: "#/components/responses/Results"}
        default: {$ref: "#/components/responses/Failure"}
  /run:
    post:
      tags: [salt]
      summary: Run calls that carry their own credentials
      description: Each chunk holds `eauth`, `username` and `password`, or `token`. One with neither uses the request's token.
      security: []
      requestBody: {$ref: "#/components/requestBodies/Lowstate"}
      responses:
        "200": {$ref: "#/components/responses/Results"}
        default: {$ref: "#/components/responses/Failure"}
  /login:
    get:
      tags: [salt]
      summary: Ask for a login
      security: []
      responses:
        "200":
          description: A prompt.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Message"}}
            text/html: {}
    post:
      tags: [salt]
      summary: Open a session
      security: []
      requestBody: {$ref: "#/components/requestBodies/Credentials"}
      responses:
        "200":
          description: The session.
          headers:
            X-Auth-Token: {required: true, schema: {type: string}}
            Set-Cookie: {required: true, schema: {type: string}, description: "`session_id`, holding the token."}
          content:
            application/json:
              schema:
                type: object
                required: [return]
                properties:
                  return:
                    type: array
                    items:
                      type: object
                      required: [token, start, expire, user, eauth, perms]
                      properties:
                        token: {type: string}
                        start: {type: number}
                        expire: {type: number}
                        user: {type: string}
                        eauth: {type: string}
                        perms:
                          description: The user's rules, or an empty object if there are none.
                          oneOf: [{$ref: "#/components/schemas/Rules"}, {type: object}]
        default: {$ref: "#/components/responses/Failure"}
  /login/device:
    post:
      tags: [brine]
      summary: Start a single sign-on by the device flow
      description: |
        Show `url` and `code` to the user. Every `interval` seconds, send `ticket` to /login with the eauth `sso`. That answers
        409 until the user has confirmed the code. If the answer's `field` is `interval`, add five seconds to it.
      security: []
      responses:
        "200":
          description: The login has started.
          content:
            application/json:
              schema:
                type: object
                required: [url, code, ticket, interval]
                properties:
                  url: {type: string, description: The provider's page.}
                  code: {type: string}
                  ticket: {type: string, description: "Keep it secret, as it becomes the session."}
                  interval: {type: integer}
        default: {$ref: "#/components/responses/Failure"}
  /logout:
    post:
      tags: [salt]
      summary: End the session, on every server
      description: An API token is not ended by this.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Message"}}}
        default: {$ref: "#/components/responses/Failure"}
  /token:
    post:
      tags: [salt]
      summary: Open sessions, with no cookie
      security: []
      requestBody: {$ref: "#/components/requestBodies/Credentials"}
      responses:
        "200":
          description: A token for each set of credentials.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [token, start, expire, name, eauth]
                  properties:
                    token: {type: string}
                    start: {type: number}
                    expire: {type: number}
                    name: {type: string}
                    eauth: {type: string}
                    groups: {$ref: "#/components/schemas/Names"}
        default: {$ref: "#/components/responses/Failure"}
  /minions:
    get:
      tags: [salt]
      summary: Ask for the grains of every agent on which the caller may run grains.items
      responses:
        "200": {$ref: "#/components/responses/Results"}
        default: {$ref: "#/components/responses/Failure"}
    post:
      tags: [salt]
      summary: Start calls by the client local_async
      requestBody: {$ref: "#/components/requestBodies/Lowstate"}
      responses:
        "202":
          description: The jobs. A target that matches no agent gives an empty object.
          content:
            application/json:
              schema:
                type: object
                required: [return, _links]
                properties:
                  return:
                    type: array
                    items:
                      type: object
                      properties:
                        jid: {$ref: "#/components/schemas/JID"}
                        minions: {$ref: "#/components/schemas/Names"}
                        missing: {$ref: "#/components/schemas/Names"}
                  _links:
                    type: object
                    properties: {jobs: {type: array, items: {$ref: "#/components/schemas/Link"}}}
        default: {$ref: "#/components/responses/Failure"}
  /minions/{id}:
    get:
      tags: [salt]
      summary: Ask for the grains of the agents that a glob names
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Results"}
        default: {$ref: "#/components/responses/Failure"}
  /jobs:
    get:
      tags: [salt]
      summary: List the jobs that the caller may see, newest first
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
        - {name: before, in: query, schema: {type: string}, description: Only jobs older than this jid.}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/JobStatus"}}
        - {name: fun, in: query, schema: {type: string}, description: "A function, with `*` and `?` as wildcards."}
        - {name: user, in: query, schema: {type: string}}
        - {name: minion, in: query, schema: {type: string}, description: "An agent's id. `status` is then its own."}
        - {name: since, in: query, schema: {type: string}, description: "An RFC 3339 time, or a date in UTC."}
        - {name: until, in: query, schema: {type: string}, description: "An RFC 3339 time, or a date in UTC."}
      responses:
        "200":
          description: One page, by jid. It may be short, or empty, and still have a next.
          content:
            application/json:
              schema:
                type: object
                required: [return]
                properties:
                  return:
                    type: array
                    items: {type: object, additionalProperties: {$ref: "#/components/schemas/JobSummary"}}
                  _links: {$ref: "#/components/schemas/Paging"}
        default: {$ref: "#/components/responses/Failure"}
  /jobs/{jid}:
    get:
      tags: [salt]
      summary: Show a job and its results
      parameters: [{$ref: "#/components/parameters/JID"}, {$ref: "#/components/parameters/Unmask"}]
      responses:
        "200":
          description: The job. As in Salt, an unknown jid gives 200, with `Error` in `info`.
          content:
            application/json:
              schema:
                type: object
                required: [info, return]
                properties:
                  info: {type: array, items: {$ref: "#/components/schemas/JobDetail"}}
                  return: {type: array, items: {type: object, description: What each agent returned.}}
        default: {$ref: "#/components/responses/Failure"}
  /jobs/{jid}/output:
    get:
      tags: [brine]
      summary: Show the live output of a job and of its steps' jobs
      parameters:
        - {$ref: "#/components/parameters/JID"}
        - &outputCursor {name: cursor, in: query, schema: {type: integer, minimum: 0}, description: From an earlier reply. `Last-Event-ID` serves too.}
        - &outputAgent {name: agent, in: query, schema: {type: string}, description: Only this agent's.}
        - &outputFollow {name: follow, in: query, schema: {type: boolean}, description: "Stream, as `Accept: text/event-stream` does."}
      responses: &outputResponses
        "200":
          description: A page of output. A stream has one in each event's `data`, until one has `ended`.
          content:
            application/json: {schema: {$ref: "#/components/schemas/LiveOutput"}}
            text/event-stream: {}
        default: {$ref: "#/components/responses/Failure"}
  /keys:
    get:
      tags: [salt]
      summary: List keys by state, as the wheel function key.list_all does
      responses:
        "200":
          description: Ids under minions, minions_pre, minions_rejected and minions_denied.
          content:
            application/json:
              schema:
                type: object
                required: [return]
                properties: {return: {type: object, additionalProperties: {$ref: "#/components/schemas/Names"}}}
        default: {$ref: "#/components/responses/Failure"}
    post:
      tags: [salt]
      summary: Make and accept a key, as the wheel function key.gen_accept does
      description: The body may carry credentials, as for /run.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: "#/components/schemas/Credentials"}
                - {type: object, required: [mid], properties: {mid: {type: string}, force: {type: boolean}}}
      responses:
        "200":
          description: minion.pub and minion.pem.
          content: {application/x-tar: {}}
        default: {$ref: "#/components/responses/Failure"}
  /keys/{id}:
    get:
      tags: [salt]
      summary: Show the fingerprints of the keys that a glob names
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200":
          description: Fingerprints by state and id.
          content:
            application/json:
              schema:
                type: object
                required: [return]
                properties:
                  return: {type: object, additionalProperties: {type: object, additionalProperties: {type: string}}}
        default: {$ref: "#/components/responses/Failure"}
  /events:
    get:
      tags: [salt]
      summary: Stream the events that the caller may see, in commit order
      parameters:
        - {name: Last-Event-ID, in: header, schema: {type: string}, description: Resume after the event with this `id:` line.}
        - {$ref: "#/components/parameters/LastEventID"}
        - {$ref: "#/components/parameters/Tag"}
      responses:
        "200":
          description: "Server-sent events, each with the lines `id:`, `tag:` and `data:`. The last holds JSON with tag, data and id."
          headers:
            X-Last-Event-ID: {required: true, schema: {type: string}, description: The place at which this stream begins.}
          content: {text/event-stream: {}}
        default: {$ref: "#/components/responses/Failure"}
  /events/{id}:
    get:
      tags: [brine]
      summary: Show an event, and what each reactor file did about it
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200":
          description: The event. A hook's lacks `data` for a caller who may not see everyone's hooks, and has only `post` there if they posted it.
          content: {application/json: {schema: {$ref: "#/components/schemas/Event"}}}
        default: {$ref: "#/components/responses/Failure"}
  /traces/{id}:
    get:
      tags: [brine]
      summary: Show what led to an event or a job, and all that it caused
      description: Whoever may post a hook may trace its event. What the caller may not read is `hidden`, but counts in the verdict.
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Wait"}]
      responses:
        "200":
          description: The trace, whatever its verdict.
          content: {application/json: {schema: {$ref: "#/components/schemas/Trace"}}}
        default: {$ref: "#/components/responses/Failure"}
  /traces/{id}/output:
    get:
      tags: [brine]
      summary: Show the live output of the jobs that an event or a job caused, as far as the caller may read them
      parameters: [{$ref: "#/components/parameters/ID"}, *outputCursor, *outputAgent, *outputFollow]
      responses: *outputResponses
  /ws:
    get:
      tags: [salt]
      summary: Stream events over a WebSocket
      description: Events begin once the client has sent the text `websocket client ready`.
      parameters:
        - {$ref: "#/components/parameters/FormatEvents"}
        - {$ref: "#/components/parameters/LastEventID"}
        - {$ref: "#/components/parameters/Tag"}
      responses:
        "101": {description: "Each message is `data: ` and an event's JSON."}
        default: {$ref: "#/components/responses/Failure"}
  /ws/{token}:
    get:
      tags: [salt]
      summary: The same as /ws, with the token in the path
      security: []
      parameters:
        - {name: token, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/FormatEvents"}
        - {$ref: "#/components/parameters/LastEventID"}
        - {$ref: "#/components/parameters/Tag"}
      responses:
        "101": {description: "Each message is `data: ` and an event's JSON."}
        default: {$ref: "#/components/responses/Failure"}
  /stats:
    get:
      tags: [salt]
      summary: Count this server's requests
      responses:
        "200":
          description: Counts, under CherryPy's names.
          content:
            application/json:
              schema: {type: object, required: [CherryPy Applications], properties: {CherryPy Applications: {type: object}}}
        default: {$ref: "#/components/responses/Failure"}
  /healthz:
    get:
      tags: [brine]
      summary: Tell that the process serves
      security: []
      responses:
        "200": {description: It does., content: {text/plain: {schema: {type: string}}}}
  /readyz:
    get:
      tags: [brine]
      summary: Tell whether this server could store a hook
      security: []
      responses:
        "200": {description: It could., content: {text/plain: {schema: {type: string}}}}
        "503": {description: The database cannot be used., content: {text/plain: {schema: {type: string}}}}
  /metrics:
    get:
      tags: [brine]
      summary: Give Prometheus metrics; stats_disable_auth lifts the need for a token
      responses:
        "200": {description: The metrics., content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Failure"}
  /hook:
    post: &hook
      tags: [salt]
      summary: Store an event, tagged salt/netapi/hook and the rest of the path
      description: A path listed under `webhooks` is verified by its sender's signature. Any other, and one with `verify` set to `token`, needs a token with the rule `@hook`.
      parameters:
        - {name: Idempotency-Key, in: header, schema: {type: string}, description: A repeat gets the first answer and makes no event.}
        - {$ref: "#/components/parameters/Wait"}
      requestBody:
        content: {application/json: {schema: {nullable: true}}, "*/*": {}}
      responses:
        "200":
          description: The event is committed. With `wait`, all that it caused has also succeeded.
          content: &hookAnswer {application/json: {schema: {$ref: "#/components/schemas/HookAnswer"}}}
        "409": {description: "The event is committed, and what it caused had not ended within `wait`.", content: *hookAnswer}
        "424": {description: "The event is committed, and something that it caused has failed.", content: *hookAnswer}
        default: {$ref: "#/components/responses/Failure"}
  /hook/{path}:
    parameters: [{$ref: "#/components/parameters/Path"}]
    post: *hook
  /app:
    get: &file
      tags: [salt]
      summary: Serve a file that `app`, `static` or `favicon` names
      security: []
      responses:
        "200": {description: The file., content: {"*/*": {}}}
        default: {$ref: "#/components/responses/Failure"}
  /app/{path}:
    parameters: [{$ref: "#/components/parameters/Path"}]
    get: *file
  /static/{path}:
    parameters: [{$ref: "#/components/parameters/Path"}]
    get: *file
  /favicon.ico:
    get: *file

  /stream/jobs:
    post:
      tags: [brine]
      summary: Start a job, and stream its results as they arrive
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/StreamRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/Updates"}
        default: {$ref: "#/components/responses/Failure"}
  /stream/jobs/{jid}:
    get:
      tags: [brine]
      summary: Stream a job's results, from its beginning
      parameters: [{$ref: "#/components/parameters/JID"}, {$ref: "#/components/parameters/Unmask"}]
      responses:
        "200": {$ref: "#/components/responses/Updates"}
        default: {$ref: "#/components/responses/Failure"}
  /uploads:
    post:
      tags: [brine]
      summary: Keep salt-cp's files for a job of the same user's, which names them in the keyword upload of cp.recv or cp.recv_chunked
      requestBody:
        required: true
        description: A gzipped tar of files and empty folders. Each file has its SHA-256, in hex, as the PAX record BRINE.sha256.
        content: {application/octet-stream: {}}
      responses:
        "201":
          description: It is on this server's disk, until it is removed or has been unused for an hour.
          content: {application/json: {schema: {$ref: "#/components/schemas/UploadRequest"}}}
        default: {$ref: "#/components/responses/Failure"}
  /uploads/{id}:
    delete:
      tags: [brine]
      summary: Remove an upload of one's own
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Failure"}
  /tokens:
    get:
      tags: [brine]
      summary: List the API tokens (administrators)
      responses:
        "200":
          description: The valid tokens, without their text.
          content:
            application/json:
              schema:
                type: object
                required: [return]
                properties: {return: {type: array, items: {$ref: "#/components/schemas/APIToken"}}}
        default: {$ref: "#/components/responses/Failure"}
    post:
      tags: [brine]
      summary: Make an API token (administrators)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, perms]
              properties:
                name: {type: string, pattern: "^[A-Za-z0-9._-]{1,64}$"}
                perms: {$ref: "#/components/schemas/Rules"}
                expire: {type: number, description: "Seconds that it lasts; by default, until it is revoked."}
      responses:
        "201":
          description: The token. Its text cannot be had again.
          content:
            application/json:
              schema: {type: object, required: [return], properties: {return: {$ref: "#/components/schemas/APIToken"}}}
        default: {$ref: "#/components/responses/Failure"}
  /tokens/{name}:
    delete:
      tags: [brine]
      summary: Revoke an API token (administrators)
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {$ref: "#/components/responses/Revoked"}
        default: {$ref: "#/components/responses/Failure"}
  /sessions/{eauth}/{user}:
    delete:
      tags: [brine]
      summary: End all of a user's sessions (administrators)
      parameters:
        - {name: eauth, in: path, required: true, schema: {type: string}}
        - {name: user, in: path, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Revoked"}
        default: {$ref: "#/components/responses/Failure"}
  /audit:
    get:
      tags: [brine]
      summary: List who did what, newest first (administrators)
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 100}}
        - {name: before, in: query, schema: {type: integer}, description: The cursor from the previous page's link.}
        - {name: user, in: query, schema: {type: string}}
        - {name: action, in: query, schema: {$ref: "#/components/schemas/Action"}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [return]
                properties:
                  return:
                    type: array
                    items:
                      type: object
                      required: [time, eauth, user, address, action, allowed, detail, jid]
                      properties:
                        time: {type: string, format: date-time}
                        eauth: {type: string}
                        user: {type: string}
                        address: {type: string}
                        action: {$ref: "#/components/schemas/Action"}
                        allowed: {type: boolean}
                        detail: {type: string}
                        jid: {type: string, description: Empty unless a job was started.}
                  _links: {$ref: "#/components/schemas/Paging"}
        default: {$ref: "#/components/responses/Failure"}

  /agent/v1/key:
    post:
      tags: [agent]
      summary: Offer a key, and learn its state
      description: The token must be signed by the key that is offered.
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/KeyOffer"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/KeyStatus"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/hello:
    post:
      tags: [agent]
      summary: Open a session, which is one life of the agent's process
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Hello"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/poll:
    post:
      tags: [agent]
      summary: Wait for work, for up to 50 seconds
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Poll"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Work"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/tunnel:
    get:
      tags: [agent]
      summary: Open a WebSocket that carries the other POST requests, any number at once
      description: |
        An agent need not use it. Each binary message is a line, header lines (`Name: value`), an empty line and a body;
        lines end with a line feed. A request's line is `NUMBER PATH`, and it has its own `Authorization` header. The
        answer's line is `NUMBER STATUS`; status 0 says to ask again outside the tunnel. `NUMBER` alone cancels a request.
        The server closes a tunnel with a malformed message, a request over 72 KiB, more than 250 open requests, or none
        for two minutes.
      security: []
      responses:
        "101": {description: The tunnel is open.}
        default: {description: The request is no WebSocket handshake., content: {text/plain: {}}}
  /agent/v1/claim:
    post:
      tags: [agent]
      summary: Ask leave to run tasks that have been journalled
      description: Tasks that the answer lacks must never start.
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Claim"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Grant"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/report:
    post:
      tags: [agent]
      summary: Deliver grains, events and results, whole or not at all
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/output:
    post:
      tags: [agent]
      summary: Deliver the live output of a task that came with `live`
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Output"}}}}
      responses:
        "200": {description: The terms from now on., content: {application/json: {schema: {$ref: "#/components/schemas/OutputTerms"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/pillar:
    post:
      tags: [agent]
      summary: Get the agent's own pillar
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PillarRequest"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/spot:
    post:
      tags: [agent]
      summary: Pass on a Spot notice from the metadata of the agent's own EC2 instance
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SpotNotice"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/enrol:
    post:
      tags: [agent]
      summary: Have an EC2 instance's key accepted on its signed identity document, once
      description: The JWT is signed by that key, and its subject is `enrolling`. Repeat after a 503.
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Enrolment"}}}}
      responses:
        "200": {description: The agent's id., content: {application/json: {schema: {$ref: "#/components/schemas/Enrolled"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/binary:
    get:
      tags: [agent]
      summary: Download brine, to join or to upgrade
      security: []
      parameters: &arch [{name: arch, in: query, required: true, schema: {type: string}, description: What `uname -m` prints.}]
      responses:
        "200": {description: The executable., content: {application/octet-stream: {}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/binary.sha256:
    get:
      tags: [agent]
      summary: Get the SHA-256 of that download
      security: []
      parameters: *arch
      responses:
        "200": {description: The digest in hexadecimal., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/part:
    post:
      tags: [agent]
      summary: Send up to 512 KiB of a request that a proxy refuses whole
      description: >
        The request itself then follows with no body, and the header `Brine-Parts: REQUEST COUNT`. Parts wait for ten
        minutes.
      security: [{agent: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: {request: {type: string}, number: {type: integer}, data: {type: string, format: byte}}
      responses:
        "200": {description: It is stored., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/settings:
    post:
      tags: [agent]
      summary: Get the server's settings for the state tree, which replace the agent's own, and its `trusted_grains`
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/tops:
    post:
      tags: [agent]
      summary: Get the SLS names that `master_tops` assign to the agent, by environment
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/files/envs:
    post:
      tags: [agent]
      summary: List the environments
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/FileRequest"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Names"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/files/find:
    post:
      tags: [agent]
      summary: Look a file up
      description: Any request of an agent may name its job in the header Brine-Job. All that do see the same git commits.
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/FileRequest"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/FoundFile"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/files/find-all:
    post:
      tags: [agent]
      summary: Look several files up
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/FilesRequest"}}}}
      responses:
        "200":
          description: An answer for each path.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/FoundFile"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/files/list:
    post:
      tags: [agent]
      summary: List what is under a prefix
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/FileRequest"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Listing"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/files/download:
    post:
      tags: [agent]
      summary: Get a file
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/FileRequest"}}}}
      responses:
        "200": {description: The file., content: {application/octet-stream: {}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/files/upload:
    post:
      tags: [agent]
      summary: Get an upload of the user whose job the agent is running, and names in the header Brine-Job
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/UploadRequest"}}}}
      responses:
        "200": {description: The upload., content: {application/octet-stream: {}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/files/push:
    post:
      tags: [agent]
      summary: Store a file among the agent's own, if file_recv allows
      security: [{agent: []}]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              description: The parts come in the order request, content, sha256.
              required: [request, content, sha256]
              properties:
                request: {$ref: "#/components/schemas/PushRequest"}
                content: {type: string, format: binary}
                sha256: {type: string, description: "That of content, in hex."}
      responses:
        "200": {description: The file is on disk., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/plan:
    post:
      tags: [agent]
      summary: Compile the agent's pillar without and with the proposal of the plan in the header Brine-Job
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PillarRequest"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/PlanPillars"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/mine/get:
    post:
      tags: [agent]
      summary: Read the mine, by agent and function
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MineQuery"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/mine/set:
    post:
      tags: [agent]
      summary: Change the agent's own mine data
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MineUpdate"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/key/rotate:
    post:
      tags: [agent]
      summary: Replace the agent's own key
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/KeyOffer"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/vault:
    post:
      tags: [agent]
      summary: Read or change a secret in Vault, under the agent's own policies
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/VaultRequest"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/VaultReply"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}
  /agent/v1/publish:
    post:
      tags: [agent]
      summary: Run a runner, or a function on other agents, as peer and peer_run allow
      security: [{agent: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PeerCall"}}}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/PeerReply"}}}}
        default: {$ref: "#/components/responses/AgentFailure"}

components:
  securitySchemes:
    header: {type: apiKey, in: header, name: X-Auth-Token}
    bearer: {type: http, scheme: bearer}
    cookie: {type: apiKey, in: cookie, name: session_id}
    query: {type: apiKey, in: query, name: token}
    agent:
      type: http
      scheme: bearer
      bearerFormat: JWT
      description: Signed by the agent's key with EdDSA; `sub` is its id, `aud` is `brine-agent`, `exp` is at most ten minutes away, and `capability` is as in its hello.

  parameters:
    Unmask:
      name: unmask
      in: query
      description: Show the secrets in the job's returns. Anyone but who started the job gets 403.
      schema: {type: boolean}
    Wait:
      name: wait
      in: query
      description: Seconds to wait, up to 3600, for all that was caused to end. `true` means 600.
      schema: {type: string}
    ID: {name: id, in: path, required: true, schema: {type: string}}
    JID: {name: jid, in: path, required: true, schema: {type: string}}
    Path: {name: path, in: path, required: true, schema: {type: string}, description: It may hold slashes.}
    Tag: {name: tag, in: query, schema: {type: string}, description: Only events whose tag matches this glob.}
    LastEventID: {name: last_event_id, in: query, schema: {type: string}, description: The same as the header Last-Event-ID.}
    FormatEvents:
      {name: format_events, in: query, schema: {type: string}, description: Send a running summary of jobs and agents in place of events.}

  requestBodies:
    Lowstate:
      required: true
      content:
        application/json:
          schema:
            oneOf: [{$ref: "#/components/schemas/Chunk"}, {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Chunk"}}]
    Credentials:
      required: true
      content:
        application/json:
          schema:
            oneOf: [{$ref: "#/components/schemas/Credentials"}, {type: array, items: {$ref: "#/components/schemas/Credentials"}}]

  responses:
    Failure:
      description: |
        400 malformed, 401 log in, 403 not allowed, 404 unknown, 409 exists already, 413 too large, 415 unknown type of body,
        422 a hook's body that does not fit its schema, or an Idempotency-Key used again with another body,
        429 too many failed logins, 503 try again,
        504 the wait ended and the job that it names may go on.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    Results:
      description: An item for each chunk, or with local_batch for each agent. docs/guides/api.md gives each client's.
      content:
        application/json:
          schema: {type: object, required: [return], properties: {return: {type: array, items: {nullable: true}}}}
    Updates:
      description: An Update on each line.
      content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/Update"}}}}
    Revoked:
      description: How many tokens were ended.
      content:
        application/json:
          schema:
            type: object
            required: [return]
            properties: {return: {type: object, required: [revoked], properties: {revoked: {type: integer}}}}
    AgentFailure:
      description: After a 5xx the request should be repeated. After a 4xx, repeating it changes nothing.
      content: {application/json: {schema: {$ref: "#/components/schemas/WireFailure"}}}

  schemas:
    HookAnswer:
      type: object
      required: [success, event]
      properties:
        success: {type: boolean}
        event: {type: string, description: "For /events/{id} and /traces/{id}."}
        verdict: {$ref: "#/components/schemas/Verdict"}
        failures: {type: array, items: {type: string}, description: Only for a sender with a token.}
    Verdict: {type: string, enum: [running, succeeded, failed]}
    Trace:
      type: object
      required: [id, verdict, failures, root]
      properties:
        id: {type: string}
        verdict: {$ref: "#/components/schemas/Verdict"}
        failures: {type: array, items: {type: string}}
        root: {$ref: "#/components/schemas/TraceNode"}
    TraceNode:
      type: object
      required: [kind]
      properties:
        kind: {type: string, enum: [event, reaction, job, result]}
        id: {type: string, description: "An event's id, or a jid."}
        name: {type: string, description: "An event's tag, a reaction's file, a job's function, or a result's agent."}
        status: {type: string}
        by: {type: string, description: "Who sent the event or asked for the job, or what suppressed the reaction."}
        target: {type: string}
        step: {type: string, description: The orchestration's step that a job is.}
        retry_of: {type: string, description: The job that this one retries.}
        retried_as: {type: string, description: The job that retries this one.}
        replay_of: {type: string, description: The event that this one is a replay of.}
        replayed_as: {type: array, items: {type: string}, description: The ten latest replays of the event that was asked about.}
        detail: {type: string, description: "An error, a reason, or the gist of a result."}
        time: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        open: {type: boolean, description: It has not ended.}
        failed: {type: boolean}
        hidden: {type: boolean, description: The caller may not read it.}
        outline: {type: boolean, description: "The caller posted the chain's hook, and may read no more of this than is here."}
        repeated: {type: boolean, description: It is shown in full elsewhere in the tree.}
        children: {type: array, items: {$ref: "#/components/schemas/TraceNode"}}
    Names: {type: array, items: {type: string}}
    JID: {type: string, pattern: "^[0-9]{20}$"}
    Link: {type: object, required: [href], properties: {href: {type: string}}}
    Paging: {type: object, description: Absent on the last page., properties: {next: {$ref: "#/components/schemas/Link"}}}
    Message: {type: object, required: [return], properties: {return: {type: string}}}
    Action: {type: string, enum: [login, logout, run, post_hook, create_token, revoke]}
    JobStatus: {type: string, enum: [running, waiting, succeeded, failed, cancelled]}
    TaskStatus: {type: string, enum: [queued, running, returned, expired, interrupted, lost, cancelled, skipped]}
    Kind: {type: string, enum: [module, runner, wheel]}
    Rules: {type: array, description: Entries as in external_auth., items: {oneOf: [{type: string}, {type: object}]}}
    Value:
      nullable: true
      description: |
        Any value. What JSON cannot hold is an object with one key: `$brine:bytes` or `$brine:binary` (base64),
        `$brine:float`, `$brine:pairs` (a mapping whose keys are not all text), `$brine:tuple` or `$brine:text` (marked text).
    Failure:
      type: object
      required: [status, return]
      properties:
        status: {type: integer}
        return: {type: string, description: The cause.}
        field: {type: string, description: The part of the request that is at fault.}
    Credentials:
      type: object
      properties:
        eauth: {type: string, description: "file, sharedsecret, pam, ldap, oidc or sso."}
        username: {type: string}
        password: {type: string}
        token: {type: string, description: "With eauth oidc, a CI job's ID token. Otherwise a token of brine's, where a route takes one."}
        ticket: {type: string, description: "With eauth sso, the one from /login/device."}
        token_expire: {type: number, description: "Seconds that the session lasts, if token_expire_user_override allows."}
    Chunk:
      description: One call. A runner or a wheel function takes any other field as a keyword argument.
      allOf:
        - {$ref: "#/components/schemas/Credentials"}
        - type: object
          required: [fun]
          properties:
            client:
              type: string
              enum: [local, local_async, local_batch, local_subset, runner, runner_async, wheel, wheel_async]
            fun: {oneOf: [{type: string}, {$ref: "#/components/schemas/Names"}], description: A local client takes a list too.}
            arg:
              nullable: true
              description: A list, or one argument; with a list of functions, that for each. Text of the form name=value is a keyword.
            kwarg: {type: object, nullable: true}
            tgt: {oneOf: [{type: string}, {$ref: "#/components/schemas/Names"}]}
            tgt_type: {type: string, default: glob}
            expr_form: {type: string, deprecated: true, description: The old name of tgt_type.}
            delimiter: {type: string, default: ":"}
            timeout: {type: number, description: "Seconds for an agent to take its task, or for a runner to end."}
            ttl: {type: number, description: "Seconds for an agent to take its task, also in an asynchronous call."}
            start_event: {type: boolean, description: Have each agent fire salt/job/JID/start/ID as it takes its task.}
            full_return: {type: boolean}
            batch: {oneOf: [{type: string}, {type: integer}], default: 10%}
            batch_wait: {type: number}
            failhard: {type: boolean}
            subset: {type: integer, default: 3}
            metadata: {nullable: true}
            ret: {description: "Returners that get each agent's result: a list, or names with commas between."}
            ret_config: {type: string, description: The prefix of their other settings.}
            ret_kwargs: {type: object, description: Settings for them. It needs the right to run commands on the agents.}
    JobSummary:
      type: object
      required: [Function, Arguments, Target, Target-type, User, StartTime]
      properties:
        Function: {oneOf: [{type: string}, {$ref: "#/components/schemas/Names"}]}
        Arguments: {type: array, items: {nullable: true}}
        Target: {}
        Target-type: {type: string}
        User: {type: string}
        StartTime: {type: string}
        Status: {$ref: "#/components/schemas/JobStatus"}
        Metadata: {description: "In a retry, `retry_of` has the job that it repeats."}
        CancelledBy: {type: string}
        RetriedAs: {type: string, description: The job that retries this one.}
    JobDetail:
      allOf:
        - {$ref: "#/components/schemas/JobSummary"}
        - type: object
          required: [jid, Result]
          properties:
            jid: {type: string}
            Minions: {$ref: "#/components/schemas/Names"}
            Missing: {$ref: "#/components/schemas/Names"}
            Statuses: {type: object, additionalProperties: {$ref: "#/components/schemas/TaskStatus"}}
            EndTime: {type: string}
            Error: {type: string}
            Result:
              type: object
              additionalProperties:
                type: object
                required: [return, retcode, success]
                properties:
                  return: {nullable: true}
                  retcode: {description: "A number; for several functions, one for each, in the shape of return."}
                  success: {description: "True or false; for several functions, as retcode."}
                  out: {type: string}
                  truncated: {type: boolean}
    Event:
      type: object
      required: [id, tag, origin, time, reactions]
      properties:
        id: {type: string}
        tag: {type: string}
        origin: {type: string, enum: [hook, agent, job, system, server]}
        time: {type: string, format: date-time}
        data: {type: object}
        cause_jid: {$ref: "#/components/schemas/JID"}
        reactions:
          type: array
          items:
            type: object
            required: [sls, status, error, jids]
            properties:
              sls: {type: string}
              status: {type: string, enum: [pending, dispatched, empty, failed, suppressed]}
              failed: {type: boolean, description: "Whether it fails its event, as when a target matched nobody."}
              error: {type: string}
              jids: {type: array, items: {$ref: "#/components/schemas/JID"}}
    APIToken:
      type: object
      required: [name, perms, created_by, created, expires, last_used]
      properties:
        name: {type: string}
        perms: {$ref: "#/components/schemas/Rules"}
        created_by: {type: string}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time, nullable: true}
        last_used: {type: string, format: date-time, nullable: true}
        token: {type: string, description: Only when it is made.}
    StreamRequest:
      type: object
      description: Its arguments are final, and nothing in them is parsed again.
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        fun: {type: string}
        several:
          type: array
          description: Functions to run in turn, in place of fun, args and kwargs.
          items:
            type: object
            required: [fun]
            properties:
              fun: {type: string}
              args: {type: array, items: {$ref: "#/components/schemas/Value"}}
              kwargs: {type: object}
        args: {type: array, items: {$ref: "#/components/schemas/Value"}}
        kwargs: {type: object}
        tgt: {$ref: "#/components/schemas/Value"}
        tgt_type: {type: string}
        delimiter: {type: string}
        ttl: {type: number}
        start_event: {type: boolean}
        batch: {type: string}
        batch_wait: {type: number}
        failhard: {type: boolean}
        subset: {type: integer}
        ret: {type: array, items: {type: string}, description: "Returners that get each agent's result."}
        ret_config: {type: string}
        ret_kwargs: {type: object}
        async: {type: boolean, description: End the reply after its first line.}
        preview: {type: boolean, description: "Resolve the target, and start nothing."}
    Update:
      type: object
      description: |
        At most one field is set; an empty one keeps the connection open. `job` comes first and `end` last. A reply with
        neither `end` nor `failure` was cut off, and the job goes on.
      properties:
        job:
          type: object
          required: [jid, kind, fun, agents]
          properties:
            jid: {type: string, description: "Empty if no agent matched, or in a preview."}
            kind: {$ref: "#/components/schemas/Kind"}
            fun: {type: string}
            agents: {$ref: "#/components/schemas/Names"}
            unknown: {$ref: "#/components/schemas/Names"}
        waiting:
          type: object
          properties:
            busy: {$ref: "#/components/schemas/Names"}
            queued: {$ref: "#/components/schemas/Names"}
            offline: {$ref: "#/components/schemas/Names"}
        step:
          type: object
          description: A step of an orchestration has started, waits for an approval, or has ended.
          required: [index, id, fun, status]
          properties:
            index: {type: integer}
            id: {type: string}
            fun: {type: string}
            status:
              type: string
              enum: [running, waiting, succeeded, failed, skipped, cancelled]
              description: A step that never ran is skipped. One whose nested run waits for an approval is waiting too.
            kept: {type: boolean, description: "It ended in an earlier run, which this one retries."}
            changed: {type: boolean}
            comment: {type: string}
            seconds: {type: number}
            jids: {$ref: "#/components/schemas/Names"}
        result:
          type: object
          required: [agent, status, return, retcode, success]
          properties:
            agent: {type: string}
            status: {$ref: "#/components/schemas/TaskStatus"}
            return: {$ref: "#/components/schemas/Value"}
            retcode: {type: integer}
            success: {type: boolean}
            out: {type: string}
            truncated: {type: boolean}
        end:
          type: object
          required: [status]
          properties:
            status: {$ref: "#/components/schemas/JobStatus"}
            cancelled_by: {type: string}
        failure: {$ref: "#/components/schemas/Failure"}

    TaskIDs: {type: array, nullable: true, items: {type: integer}}
    WireFailure:
      type: object
      required: [code, error]
      properties:
        code: {type: string, enum: [key_not_accepted, bad_token, refused, not_found, invalid, unavailable]}
        error: {type: string}
        now: {type: integer, description: The server's clock in Unix seconds.}
    KeyOffer:
      type: object
      required: [id, public_key]
      properties:
        id: {type: string}
        public_key: {type: string, description: An Ed25519 key as PEM.}
        wait: {type: number, description: Seconds to hold the answer while the key is pending.}
        salt_proof: {type: string, format: byte, description: The id and the key signed with the Salt key of the minion on the same host.}
        autosign_grains: {type: object, additionalProperties: {type: string}, description: The grains that the setting of this name lists.}
        join_token: {type: string, description: "From `join.token`. The key is accepted at once, or the offer is refused with the reason."}
    Enrolment:
      type: object
      required: [public_key, identity]
      properties:
        public_key: {type: string, description: An Ed25519 key as PEM.}
        identity: {type: string, description: The metadata service's `instance-identity/rsa2048`.}
    SpotNotice:
      type: object
      properties:
        deadline: {type: string, format: date-time, description: That of an interruption. A rebalance recommendation has none.}
    Enrolled:
      type: object
      required: [id]
      properties:
        id: {type: string}
    KeyStatus:
      type: object
      required: [state]
      properties:
        state: {type: string, enum: [pending, accepted, rejected, denied]}
    Hello:
      type: object
      required: [session]
      properties:
        session: {type: string}
        capability: {type: integer}
        version: {type: string}
        boot_id: {type: string}
        grains: {type: object, nullable: true}
        start_grains: {$ref: "#/components/schemas/Names"}
        no_legacy_start: {type: boolean, description: Leave out the event minion_start.}
        holding: {$ref: "#/components/schemas/TaskIDs"}
        replaces: {$ref: "#/components/schemas/Names"}
    Poll:
      type: object
      required: [session]
      properties:
        session: {type: string}
        running: {$ref: "#/components/schemas/TaskIDs"}
    Work:
      type: object
      properties:
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}}
        cancel: {$ref: "#/components/schemas/TaskIDs"}
        trusted_grains: {type: object, description: "With any tasks, the grains that the server sets, such as `aws`."}
    Task:
      type: object
      required: [id, jid, kind, fun]
      properties:
        id: {type: integer}
        jid: {$ref: "#/components/schemas/JID"}
        kind: {$ref: "#/components/schemas/Kind"}
        fun: {type: string}
        args: {type: array, nullable: true, items: {$ref: "#/components/schemas/Value"}}
        kwargs: {type: object, nullable: true}
        user: {type: string}
        tgt: {$ref: "#/components/schemas/Value"}
        tgt_type: {type: string}
        run_jid: {type: string}
        start_event: {type: boolean}
        ret: {type: array, items: {type: string}, description: Returners that get the result.}
        ret_config: {type: string}
        ret_kwargs: {type: object}
        metadata: {$ref: "#/components/schemas/Value"}
        state_settings: {type: object, description: With a state function; it spares asking /settings.}
        secrets: {type: array, items: {type: string}, description: The secrets in a state function's keywords.}
        live: {$ref: "#/components/schemas/OutputTerms"}
    OutputTerms:
      type: object
      required: [every, limit]
      properties:
        every: {type: number, description: The seconds to wait before each delivery of output.}
        limit: {type: integer, description: The most bytes to deliver for the task.}
    Output:
      type: object
      required: [task, from]
      properties:
        task: {type: integer}
        state: {type: string, description: The state under way.}
        from: {type: integer, description: How many of the task's pieces come before these.}
        pieces: {type: array, items: {$ref: "#/components/schemas/Piece"}}
        last: {type: boolean}
    Piece:
      type: object
      required: [source, text]
      properties:
        state: {type: string, description: The state that ran the command.}
        source: {type: string, enum: [stdout, stderr, note], description: A note is brine's own remark.}
        text: {type: string, description: It need not end with its line.}
    OutputOrigin:
      type: object
      required: [jid, agent]
      properties:
        jid: {$ref: "#/components/schemas/JID"}
        agent: {type: string}
        step: {type: string}
    LiveOutput:
      type: object
      required: [cursor, output, slowest, counts, more, ended]
      properties:
        cursor: {type: integer, description: "Ask again with it until `ended`, and at once if `more`. In a stream it is the event's id."}
        output:
          type: array
          items: {allOf: [{$ref: "#/components/schemas/OutputOrigin"}, {$ref: "#/components/schemas/Piece"}]}
        slowest:
          type: array
          description: Up to 20 running tasks, by when they began.
          items:
            allOf:
              - {$ref: "#/components/schemas/OutputOrigin"}
              - {type: object, required: [seconds], properties: {state: {type: string}, seconds: {type: integer}}}
        counts:
          type: object
          properties:
            queued: {type: integer}
            running: {type: integer}
            succeeded: {type: integer}
            failed: {type: integer}
            not_run: {type: integer}
        more: {type: boolean, description: More is stored already.}
        ended: {type: boolean, description: No more will come.}
    Claim:
      type: object
      required: [session, tasks]
      properties:
        session: {type: string}
        tasks: {$ref: "#/components/schemas/TaskIDs"}
    Grant:
      type: object
      required: [tasks]
      properties:
        tasks: {$ref: "#/components/schemas/TaskIDs"}
    Report:
      type: object
      properties:
        grains: {type: object, nullable: true}
        events: {type: array, items: {$ref: "#/components/schemas/AgentEvent"}}
        results: {type: array, items: {$ref: "#/components/schemas/Result"}}
    Receipt:
      type: object
      properties:
        refused: {type: object, additionalProperties: {type: string}, description: Why each event will never be taken.}
    Result:
      type: object
      required: [task]
      properties:
        task: {type: integer}
        return: {$ref: "#/components/schemas/Value"}
        retcode: {type: integer}
        retcodes: {type: array, items: {type: integer}, description: "In a job of several functions, one for each item of return."}
        success: {type: boolean}
        out: {type: string}
        interrupted: {type: boolean}
        truncated: {type: boolean}
        secrets: {$ref: "#/components/schemas/Fingerprints"}
        surveys: {$ref: "#/components/schemas/Surveys"}
    Surveys:
      type: array
      description: What each state run of a job learnt of its host. The hashes are under a key that stays on the agent.
      items:
        type: object
        properties:
          at: {type: string, format: date-time}
          dry: {type: boolean}
          whole: {type: boolean, description: "The highstate, with nothing left out."}
          trial: {type: boolean, description: A dry or partial run with a pillar of the caller's.}
          in_chosen_env: {type: boolean, description: A dry highstate in an environment of the caller's.}
          error: {type: string, description: Why a highstate came to no states.}
          right: {type: string, format: byte, description: "For each state that was right, its key, arguments and content, as 8 bytes each, big-endian."}
          states:
            type: array
            items:
              type: object
              properties:
                key: {type: number}
                arguments: {type: number}
                content: {type: number}
                outcome: {type: string, enum: [differs, changed, failed, unreached]}
                routine: {type: boolean, description: It acts whatever the host is like.}
                blind: {type: boolean, description: It acts without knowing that the host needs it.}
                owed: {type: boolean, description: "A real change set it off, and it did not succeed."}
                follows: {type: array, items: {type: number}, description: The keys of the states that made it act.}
                id: {type: string}
                name: {type: string}
                fun: {type: string}
                sls: {type: string}
                env: {type: string}
                source: {type: string}
                comment: {type: string}
                changes: {$ref: "#/components/schemas/Value"}
    Fingerprints:
      type: string
      format: byte
      description: Hashes of the secrets that the message holds, by which the server masks them where it shows them.
    AgentEvent:
      type: object
      required: [id, kind]
      properties:
        id: {type: string, description: Unique among this agent's events.}
        kind: {type: string}
        tag: {type: string}
        data: {$ref: "#/components/schemas/Value"}
        cause_jid: {type: string}
        surveys: {$ref: "#/components/schemas/Surveys"}
        secrets: {$ref: "#/components/schemas/Fingerprints"}
        preload: {type: object, description: Keys to put beside a sent event's own.}
        age: {type: number, description: Seconds since it happened.}
    PillarRequest:
      type: object
      properties:
        grains: {type: object, nullable: true}
        saltenv: {type: string}
        pillarenv: {type: string}
        override: {type: object, nullable: true}
        list_secrets: {type: boolean, description: "List the pillar's secret values too, under its key `__brine_secrets__`."}
    VaultRequest:
      type: object
      required: [action, path]
      properties:
        action: {type: string, enum: [read, list, write, delete]}
        path: {type: string}
        data: {type: object, nullable: true}
        stored_only: {type: boolean, description: Withhold a read from an engine that makes its secrets on request.}
    VaultReply:
      type: object
      properties:
        withheld: {type: boolean}
        data: {type: object, nullable: true, description: Absent if there is no such secret.}
        metadata: {type: object, nullable: true}
    FileRequest:
      type: object
      properties:
        env: {type: string}
        path: {type: string}
        proposed: {type: boolean, description: Read the tree as it would be under the plan in the header Brine-Job.}
    FilesRequest:
      type: object
      properties:
        env: {type: string}
        paths: {type: array, maxItems: 1000, items: {type: string}}
        proposed: {type: boolean, description: As in FileRequest.}
    PlanPillars:
      type: object
      properties:
        today: {type: object, nullable: true, description: Absent if either pillar could not be compiled.}
        proposed: {type: object, nullable: true, description: Absent if the proposal cannot affect the pillar.}
        failure: {type: string}
        unknown: {type: array, nullable: true, items: {type: string}}
        saltenv: {type: string, description: "The state environment that the proposal replaces, if any."}
        missed: {type: string, description: Why the proposed pillar does not reach this agent.}
    FoundFile:
      type: object
      required: [file]
      properties:
        file: {type: object, nullable: true, properties: {hash: {type: string}, size: {type: integer}, mode: {type: integer}}}
    Listing:
      type: object
      properties:
        files: {type: array, nullable: true, items: {type: string}}
        dirs: {type: array, nullable: true, items: {type: string}}
        empty_dirs: {type: array, nullable: true, items: {type: string}}
        symlinks: {type: object, nullable: true, additionalProperties: {type: string}}
    MineQuery:
      type: object
      required: [tgt]
      properties:
        tgt: {$ref: "#/components/schemas/Value"}
        tgt_type: {type: string}
        functions: {type: array, nullable: true, items: {type: string}}
    MineUpdate:
      type: object
      properties:
        clear: {type: boolean}
        secrets: {$ref: "#/components/schemas/Fingerprints"}
        delete: {type: array, nullable: true, items: {type: string}}
        set: {type: array, items: {$ref: "#/components/schemas/MineEntry"}}
    MineEntry:
      type: object
      required: [fun]
      properties:
        fun: {type: string}
        value: {$ref: "#/components/schemas/Value"}
        allow_tgt: {$ref: "#/components/schemas/Value"}
        allow_tgt_type: {type: string}
    UploadRequest:
      type: object
      required: [id]
      properties:
        id: {type: string}
    PushRequest:
      type: object
      required: [path]
      properties:
        path: {type: string, description: A relative path.}
        size: {type: integer, description: "The size to expect, so that a file which is too large is refused at once."}
    PeerCall:
      type: object
      required: [id, kind, fun]
      properties:
        id: {type: string, description: A repeat joins the first call's job.}
        kind: {$ref: "#/components/schemas/Kind"}
        fun: {type: string}
        args: {type: array, nullable: true, items: {$ref: "#/components/schemas/Value"}}
        kwargs: {type: object, nullable: true}
        tgt: {$ref: "#/components/schemas/Value"}
        tgt_type: {type: string}
        timeout: {type: number}
        ret: {type: array, items: {type: string}, description: Returners that get each result.}
        cause_jid: {type: string}
        secrets: {$ref: "#/components/schemas/Fingerprints"}
    PeerReply:
      type: object
      required: [jid]
      properties:
        jid: {type: string}
        results: {type: object, nullable: true, additionalProperties: {$ref: "#/components/schemas/Result"}}
        missing: {type: array, nullable: true, items: {type: string}}
