-- A script for wrk. Each call has a number of its own, and counts only if that number comes back.
-- Its arguments are the body, with NUMBER for the number, and a pattern that finds it in a reply.
local threads, unanswered = {}, {}
local sent, template, pattern = 0, nil, nil
right, wrong, first_wrong = 0, 0, ""

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  template, pattern = args[1], args[2]
end

function request()
  sent = sent + 1
  unanswered[sent] = true
  return wrk.format("POST", nil, nil, (template:gsub("NUMBER", sent)))
end

function response(status, _, body)
  local number = tonumber(body:match(pattern) or 0)
  if status == 200 and unanswered[number] then
    unanswered[number] = nil
    right = right + 1
  else
    if wrong == 0 then first_wrong = body end
    wrong = wrong + 1
  end
end

function done(summary)
  local thread, errors = threads[1], summary.errors
  local lost = errors.connect + errors.read + errors.write + errors.timeout
  print(("Tally: %d right, %d wrong, %d lost"):format(thread:get("right"), thread:get("wrong"), lost))
  print(thread:get("first_wrong"))
end
