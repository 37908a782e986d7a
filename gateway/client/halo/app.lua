-- Runs on the glasses: draws what the bridge sends, and reports the button and the microphone.
local data = require('data.min')
local audio = require('audio.min')

-- The same codes are in glasses.py.
local SCREEN, MICROPHONE = 0x20, 0x21
local GESTURE, DRAWN = 0x0B, 0x22

-- The largest square inside the round display: 22 characters by 14 lines.
local LEFT, TOP, LINE, STATUS_TOP = 41, 43, 12, 205
local PACKETS_PER_PASS = 20

local listening = false
local stopping = false

local function report(code, value)
    -- The radio refuses while it is busy.
    for _ = 1, 200 do
        if pcall(frame.bluetooth.send, string.char(code, value)) then return end
        frame.sleep(0.005)
    end
end

-- A number to acknowledge, then the status line and the other lines, each ended by a newline.
local function draw(message)
    frame.display.clear()
    local row = -1
    for line in string.gmatch(string.sub(message, 2), '([^\n]*)\n') do
        if line ~= '' and row < 0 then
            frame.display.text(line, LEFT, STATUS_TOP, 0x60C0FF)
        elseif line ~= '' then
            frame.display.text(line, LEFT, TOP + row * LINE, 0xFFFFFF)
        end
        row = row + 1
    end
    report(DRAWN, string.byte(message))
end

local function pass_audio()
    for _ = 1, PACKETS_PER_PASS do
        local sent = audio.read_and_send_audio()
        if sent == nil then
            listening, stopping = false, false
            return
        elseif sent == 0 then
            -- Stopping throws away what is unread, so it waits until nothing is.
            if stopping then audio.stop() else return end
        end
    end
end

frame.display.power_save(false)
frame.display.set_font(0, 8, 1)
frame.button.single(function() report(GESTURE, 1) end)
frame.button.double(function() report(GESTURE, 2) end)
frame.button.long(function() report(GESTURE, 3) end)
frame.imu.tap_callback(function(kind)
    if kind == 'double' then report(GESTURE, 4) end
end)
print('ready')

while true do
    for _, item in ipairs(data.process_raw_items()) do
        if item[1] == SCREEN then
            draw(item[2])
        elseif item[1] == MICROPHONE and item[2] == '\x01' then
            audio.start({ sample_rate = 16000, bit_depth = 16 })
            listening, stopping = true, false
        elseif item[1] == MICROPHONE then
            stopping = listening
        end
    end
    -- Nobody is there to end a recording once the bridge is gone.
    if listening and not frame.bluetooth.is_connected() then
        audio.stop()
        listening = false
    end
    if listening then pass_audio() end
    frame.sleep(listening and 0.005 or 0.02)
end
