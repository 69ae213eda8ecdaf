-- A mod for the colony: showers, which slow everybody down.
return {
  name = "weather",
  settings = {
    spell = { 10.0, min = 0.1 }, -- seconds between changes, on average
    pace = { 0.5, min = 0 }, -- in the rain
  },
  set_up = function(w, settings)
    local sky = w:resource("sky", "raining:bool=true")

    w:system { name = "change_weather", in_phase = "think", writes = "sky", run = function(b)
      if math.random() < b.dt / settings.spell then sky.raining = not sky.raining end
    end }

    w:system { name = "wade", in_phase = "think", takes_over = "set_pace", reads = "sky", writes = "pace",
      run = function(b)
        if sky.raining then b.pace.speed = b.pace.speed * settings.pace end
      end }
  end,
}
