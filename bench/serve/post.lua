-- wrk's script: posts the text of $BODY, and prints the counts on one line.
-- luacheck: globals wrk done
wrk.method, wrk.body = "POST", os.getenv("BODY")
wrk.headers["Content-Type"] = "application/json"

function done(summary)
  local errors = summary.errors
  local lost = errors.connect + errors.read + errors.write + errors.timeout
  print(("counts %d %d %d %d"):format(summary.requests, summary.duration, errors.status, lost))
end
