// Four motors, each held at its side's speed by a PI loop on its quadrature encoder.
#pragma once
#include <util/atomic.h>

#include "pins.h"
#include "protocol.h"

namespace wheels {

// Speeds in the loop are fractions of the motor's free speed, so the gains suit any gearbox and encoder.
const float PROPORTIONAL = 0.4, INTEGRAL_PER_S = 8;
// Power beyond IDLE_DUTY is strain, which adds up until the encoder shows progress: 0.2 s at full power is too much.
const float IDLE_DUTY = 0.3, MAX_STRAIN_S = 0.15;
// Progress is the ticks of 2 ms at the free speed, on top of more than an encoder with one dead channel jitters by.
const uint16_t PROGRESS_PER_S = 500;
const int16_t MIN_PROGRESS = 3;
// A silent encoder is dead, or its wheel is held by friction. Waiting for the integral to tell which would let a dead
// one run far. So after this much power in silence the duty is pushed up fast, and less strain is then too much.
const float SILENT_POWER_S = 0.02, PUSH_PER_S = 4, MAX_SILENT_STRAIN_S = 0.04;
// A coarse encoder needs longer to show that its wheel has started.
const float SILENT_STRAIN_TICKS = 20;
// With a direction wire loose, the brake's levels mean full power. So it ends after BRAKE_MS, or once the wheel has
// gained this share of the free speed.
const int16_t BRAKE_MS = 500;
const float BRAKE_SPEED_MARGIN = 0.1;

// What has added up since an encoder last moved.
struct Silence {
  int16_t ticks;
  float lagTicks, powerS, strainS, push;
};

struct Wheel {
  uint8_t maskA, maskB;
  volatile uint16_t ticks;
  uint16_t counted;
  int16_t targetTicksS, progress, brakeMs;
  float integral, duty, strainS;
  float brakeTicksS;  // the speed that braking starts from
  Silence silence;
};

Wheel all[WHEELS];
uint8_t encoderLevels;

ISR(PCINT2_vect) {
  uint8_t levels = PINK, changed = levels ^ encoderLevels;
  encoderLevels = levels;
  for (Wheel &wheel : all) {
    if (!(changed & (wheel.maskA | wheel.maskB))) continue;
    // A leads B going forward, so an edge of A makes them differ and an edge of B makes them agree.
    bool differ = !(levels & wheel.maskA) != !(levels & wheel.maskB);
    if (changed & wheel.maskA) wheel.ticks += differ ? 1 : -1;
    if (changed & wheel.maskB) wheel.ticks += differ ? -1 : 1;
  }
}

// The duty comes first, since a brake leaves the enable high.
void power(uint8_t index, float duty) {
  const WheelPins &pins = WHEEL_PINS[index];
  all[index].duty = duty;
  all[index].brakeMs = 0;
  analogWrite(pins.pwm, fabs(duty) * 255 + 0.5);
  digitalWrite(pins.forward, duty >= 0);
  digitalWrite(pins.backward, duty < 0);
}

// With both inputs high a TB6612 always brakes, and an L298 brakes while its enable is high.
void brake(uint8_t index, int16_t forMs) {
  const WheelPins &pins = WHEEL_PINS[index];
  all[index].duty = 0;
  all[index].brakeMs = forMs;
  digitalWrite(pins.forward, HIGH);
  digitalWrite(pins.backward, HIGH);
  analogWrite(pins.pwm, forMs > 0 ? 255 : 0);
}

void aim(Speeds speeds) {
  for (uint8_t index = 0; index < WHEELS; index++) {
    Wheel &wheel = all[index];
    bool driven = wheel.targetTicksS != 0;
    wheel.targetTicksS = index % 2 ? speeds.rightTicksS : speeds.leftTicksS;
    if (driven && wheel.targetTicksS == 0) {
      wheel.integral = wheel.strainS = wheel.progress = 0;
      wheel.silence = {};
      brake(index, BRAKE_MS);
    }
  }
}

void begin() {
  for (uint8_t index = 0; index < WHEELS; index++) {
    const WheelPins &pins = WHEEL_PINS[index];
    pinMode(pins.forward, OUTPUT);
    pinMode(pins.backward, OUTPUT);
    pinMode(pins.encoderA, INPUT_PULLUP);
    pinMode(pins.encoderB, INPUT_PULLUP);
    all[index].maskA = digitalPinToBitMask(pins.encoderA);
    all[index].maskB = digitalPinToBitMask(pins.encoderB);
    PCMSK2 |= all[index].maskA | all[index].maskB;
    brake(index, 0);
  }
  encoderLevels = PINK;
  PCICR |= _BV(PCIE2);
}

// Ends the silence if the encoder has moved, and otherwise pushes a wheel that is behind.
// Returns false for one that is not behind yet, which waits with no power.
bool listen(Wheel &wheel, int16_t moved, float seconds) {
  Silence &silence = wheel.silence;
  int8_t sign = wheel.targetTicksS > 0 ? 1 : -1;
  silence.ticks += moved;
  silence.lagTicks += wheel.targetTicksS * seconds - moved;
  if (abs(silence.ticks) >= MIN_PROGRESS) {
    // The push has overshot by now, so half is kept. A lead is kept too, or pushes would outrun a crawl.
    wheel.integral += silence.push / 2;
    silence = {0, sign * silence.lagTicks < 0 ? silence.lagTicks : 0, 0, 0, 0};
    return true;
  }
  silence.powerS += fabs(wheel.duty) * seconds;
  silence.strainS += max(fabs(wheel.duty) - IDLE_DUTY, 0) * seconds;
  if (silence.powerS < SILENT_POWER_S) return true;
  bool behind = sign * silence.lagTicks >= 2 * MIN_PROGRESS;
  if (behind) silence.push += sign * PUSH_PER_S * seconds;
  return behind;
}

// Counts and corrects each wheel. Returns false if one is jammed, or its encoder is dead or reversed,
// which would otherwise drive it to full power.
bool regulate(const Motors &motors, uint16_t elapsedMs) {
  bool turning = true;
  for (uint8_t index = 0; index < WHEELS; index++) {
    Wheel &wheel = all[index];
    uint16_t before = wheel.counted;
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { wheel.counted = wheel.ticks; }
    int16_t moved = wheel.counted - before;
    float seconds = elapsedMs * 0.001;
    if (wheel.targetTicksS == 0) {
      float mostTicks = (wheel.brakeTicksS + BRAKE_SPEED_MARGIN * motors.freeTicksS) * seconds + MIN_PROGRESS;
      if (wheel.brakeMs > 0) brake(index, abs(moved) > mostTicks ? 0 : wheel.brakeMs - elapsedMs);
      continue;
    }
    wheel.brakeTicksS = max(abs(moved) / seconds, abs(wheel.targetTicksS));
    if (index >= motors.encoders) {
      power(index, all[index - 2].duty);
      continue;
    }
    bool powered = listen(wheel, moved, seconds);
    float target = (float)wheel.targetTicksS / motors.freeTicksS, speed = moved / (seconds * motors.freeTicksS);
    float integral = wheel.integral + INTEGRAL_PER_S * (target - speed) * seconds;
    wheel.integral = constrain(integral, -1, 1);
    float duty = target + PROPORTIONAL * (target - speed) + wheel.integral + wheel.silence.push;
    power(index, powered ? constrain(duty, -1, 1) : 0);
    wheel.progress = max(wheel.progress + (wheel.duty > 0 ? moved : -moved), 0);
    wheel.strainS += max(fabs(wheel.duty) - IDLE_DUTY, 0) * seconds;
    if (wheel.progress >= MIN_PROGRESS + (int16_t)(motors.freeTicksS / PROGRESS_PER_S)) wheel.strainS = wheel.progress = 0;
    if (wheel.strainS >= MAX_STRAIN_S) turning = false;
    if (wheel.silence.strainS >= MAX_SILENT_STRAIN_S + SILENT_STRAIN_TICKS / motors.freeTicksS) turning = false;
  }
  return turning;
}

}  // namespace wheels
