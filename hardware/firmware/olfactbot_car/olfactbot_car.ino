// Firmware for olfactbot's car, on an Arduino Mega 2560. The wiring is in pins.h.
//
// The board sends a report 50 times a second. It boots disarmed, and only an ARM request arms it. It disarms
// when commands stop coming, the bumper is hit, a wheel stalls or a speed is over the limit. Nothing here
// waits, and if the loop hangs all the same, the watchdog resets the board.
#include <avr/sleep.h>
#include <avr/wdt.h>

#include "analog.h"
#include "gyro.h"
#include "link.h"
#include "pins.h"
#include "protocol.h"
#include "sonars.h"
#include "wheels.h"

uint8_t resetCause __attribute__((section(".noinit")));
State state;
Motors motors;
uint16_t sequence;
uint32_t commandedMs, cycledMs, cycleDueMs;
bool bumperPressed;

// After a watchdog reset the watchdog stays on, at 15 ms, until MCUSR is cleared. This runs before main().
void clearWatchdog() __attribute__((naked, used, section(".init3")));
void clearWatchdog() {
  resetCause = MCUSR;
  MCUSR = 0;
  wdt_disable();
}

void disarm(State reason) {
  wheels::aim({0, 0});
  state = reason;
}

void arm(const Motors &requested) {
  bool valid = requested.limitTicksS > 0 && requested.limitTicksS <= requested.freeTicksS &&
               (requested.encoders == 2 || requested.encoders == 4);
  if (!valid) return disarm(OVER_LIMIT);
  wheels::aim({0, 0});
  motors = requested;
  state = ARMED;
  commandedMs = millis();
}

void drive(const Speeds &speeds) {
  if (labs(speeds.leftTicksS) > motors.limitTicksS || labs(speeds.rightTicksS) > motors.limitTicksS) {
    return disarm(OVER_LIMIT);
  }
  // A car that was armed against an obstacle may only back away.
  if (bumperPressed && (speeds.leftTicksS > 0 || speeds.rightTicksS > 0)) return disarm(BUMPED);
  wheels::aim(speeds);
  commandedMs = millis();
}

void obey(const Request &request) {
  // Until a HELLO, the state shows the host that the board has restarted.
  bool greeted = state != BOOTED && state != WATCHDOG;
  bool fresh = (int16_t)(request.sequence - sequence) > 0;
  if (request.kind != HELLO && !(greeted && fresh)) return;
  sequence = request.sequence;
  if (request.kind == ARM) {
    arm(request.motors);
  } else if (request.kind != DRIVE) {
    disarm(STOPPED);
  } else if (state == ARMED) {
    drive(request.speeds);
  }
}

void guard() {
  bool pressed = digitalRead(BUMPER_PIN) == LOW;
  if (state == ARMED && pressed && !bumperPressed) disarm(BUMPED);
  bumperPressed = pressed;
  if (state == ARMED && millis() - commandedMs >= COMMAND_TIMEOUT_MS) disarm(TIMED_OUT);
}

void sendReport(uint32_t nowMs) {
  Report report;
  memcpy(report.header, HEADER, sizeof HEADER);
  report.sequence = sequence;
  report.uptimeMs = nowMs;
  report.state = state;
  report.flags = (bumperPressed ? BUMPER_PRESSED : 0) | (gyro::works() ? GYRO_WORKS : 0) | REVISED;
  for (uint8_t index = 0; index < WHEELS; index++) report.ticks[index] = wheels::all[index].counted;
  report.yaw = gyro::yaw;
  memcpy(report.analog, analog::counts, sizeof report.analog);
  report.bandgap = analog::counts[analog::BANDGAP];
  memcpy(report.rangesMm, sonars::rangesMm, sizeof report.rangesMm);
  report.multiplexed = analog::multiplexed();
  link::send(report, analog::hasMultiplexer ? sizeof report : offsetof(Report, multiplexed));
}

void cycle(uint32_t nowMs) {
  uint16_t elapsedMs = nowMs - cycledMs;
  cycledMs = nowMs;
  cycleDueMs = (elapsedMs < 2 * CYCLE_MS - 5 ? cycleDueMs : nowMs) + CYCLE_MS;
  if (!wheels::regulate(motors, elapsedMs)) disarm(STALLED);
  gyro::integrate(elapsedMs);
  sonars::next();
  sendReport(nowMs);
}

void setup() {
  wheels::begin();
  wdt_enable(WDTO_120MS);
  state = resetCause & _BV(WDRF) ? WATCHDOG : BOOTED;
  pinMode(BUMPER_PIN, INPUT_PULLUP);
  analog::begin();
  sonars::begin();
  gyro::begin();
  link::begin();
  set_sleep_mode(SLEEP_MODE_IDLE);
  cycleDueMs = millis() + CYCLE_MS;
}

// One pass a millisecond, in which at most 12 bytes arrive.
void loop() {
  uint32_t nowMs = millis();
  wdt_reset();
  guard();
  Request request;
  while (link::receive(request)) obey(request);
  sonars::fire();
  analog::poll();
  if ((int32_t)(nowMs - cycleDueMs) >= 0) cycle(nowMs);
  while (millis() == nowMs) sleep_mode();
}
