// HC-SR04 range finders, fired one per cycle so that none hears another, and timed by interrupt.
#pragma once
#include "pins.h"
#include "protocol.h"

namespace sonars {

// With no echo, some modules hold their output high for 0.2 s. Some clones hold it until their power is cut.
const uint8_t MAX_HELD_TURNS = 400 / (SONARS * CYCLE_MS);

uint16_t rangesMm[SONARS];
uint8_t current, heldTurns[SONARS];
bool triggering, beganHigh;
volatile bool rose, fell;
volatile uint32_t roseUs, fellUs;

ISR(PCINT0_vect) {
  if (PINB & PCMSK0) {
    roseUs = micros();
    rose = true;
  } else if (rose && !fell) {
    fellUs = micros();
    fell = true;
  }
}

void begin() {
  for (const SonarPins &pins : SONAR_PINS) pinMode(pins.trigger, OUTPUT);
  PCICR |= _BV(PCIE0);
}

// Call once a cycle: takes the last sonar's echo, and raises the next one's trigger.
void next() {
  uint8_t &held = heldTurns[current];
  held = beganHigh && !rose ? min(held + 1, MAX_HELD_TURNS) : 0;
  bool listening = rose || (beganHigh && held < MAX_HELD_TURNS);
  PCMSK0 = 0;
  if (fell) {
    rangesMm[current] = max(1, (fellUs - roseUs) * 343 / 2000);
  } else {
    rangesMm[current] = listening ? NO_ECHO : NO_SONAR;
  }
  current = (current + 1) % SONARS;
  rose = fell = false;
  PCMSK0 = digitalPinToBitMask(SONAR_PINS[current].echo);
  beganHigh = PINB & PCMSK0;
  digitalWrite(SONAR_PINS[current].trigger, HIGH);
  triggering = true;
}

// Call a millisecond later: the sonar fires as its trigger falls.
void fire() {
  if (triggering) digitalWrite(SONAR_PINS[current].trigger, LOW);
  triggering = false;
}

}  // namespace sonars
