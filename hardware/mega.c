/* An Arduino Mega 2560 in simavr, with the parts that firmware/olfactbot_car/pins.h wires to it.
 * simavr.py builds and loads this file. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_twi.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>

enum { HZ = 16000000, BYTE_CYCLES = HZ / 11520, WHEELS = 4, SONARS = 5, LINE_BYTES = 1 << 16, LATCHED_S = 86400 };
enum { DDRA = 0x21, PORTA = 0x22, DDRC = 0x27, PORTC = 0x28, PORTE = 0x2E, PORTH = 0x102, TCCR3A = 0x90, TCCR4A = 0xA0 };
enum { PCIFR = 0x3B, PCICR = 0x68, PCMSK2 = 0x6D };
enum { GYRO_ADDRESS = 0x68, GYRO_CONFIG = 0x1B, GYRO_ZOUT_H = 0x47, PWR_MGMT_1 = 0x6B, ASLEEP = 0x40 };

/* NaN stands for a part that is not fitted. */
typedef struct {
  double analog_v[11], ranges_m[SONARS], turn_rad_s, supply_v;
  int ticks[WHEELS], bumper;
  double echo_holds_s[SONARS];
} Signals;

typedef struct Mega Mega;

typedef struct {
  Mega *mega;
  int index;
} Part;

struct Mega {
  avr_t *avr;
  avr_int_vector_t port_k_change; /* PCINT2, which simavr 1.6 leaves out */
  Signals signals;
  Part parts[SONARS];
  uint8_t driven['L' - 'A' + 1], levels['L' - 'A' + 1];
  int ticks[WHEELS], echoing[SONARS];
  avr_cycle_count_t tick_cycles[WHEELS], end;
  uint8_t incoming[LINE_BYTES], *outgoing;
  uint16_t incoming_first, incoming_end;
  int outgoing_count;
  uint8_t gyro[128], gyro_register, gyro_selected, gyro_addressed;
};

static avr_irq_t *irq(Mega *mega, uint32_t device, int line) { return avr_io_getirq(mega->avr, device, line); }

/* A level that is only raised would lose to INPUT_PULLUP at the port's next write. */
static void set_pin(Mega *mega, char port, int bit, int level) {
  uint8_t *driven = &mega->driven[port - 'A'], *levels = &mega->levels[port - 'A'];
  *driven |= 1 << bit;
  *levels = (*levels & ~(1 << bit)) | level << bit;
  avr_ioport_external_t external = {.name = port, .mask = *driven, .value = *levels};
  avr_ioctl(mega->avr, AVR_IOCTL_IOPORT_SET_EXTERNAL(port), &external);
  avr_irq_t *pin = irq(mega, AVR_IOCTL_IOPORT_GETIRQ(port), bit);
  pin->value = !level; /* or simavr drops a level that it saw before a reset */
  avr_raise_irq(pin, level);
}

static void show_encoder(Mega *mega, int wheel) {
  int phase = mega->ticks[wheel] & 3;
  set_pin(mega, 'K', 2 * wheel, phase == 1 || phase == 2);
  set_pin(mega, 'K', 2 * wheel + 1, phase >= 2);
}

static avr_cycle_count_t tick(avr_t *avr, avr_cycle_count_t when, void *param) {
  Mega *mega = ((Part *)param)->mega;
  int wheel = ((Part *)param)->index, behind = mega->signals.ticks[wheel] - mega->ticks[wheel];
  if (behind == 0) return 0;
  mega->ticks[wheel] += behind > 0 ? 1 : -1;
  show_encoder(mega, wheel);
  if (avr->data[PCMSK2] >> 2 * wheel & 3) avr_raise_interrupt(avr, &mega->port_k_change);
  return when + mega->tick_cycles[wheel];
}

/* An HC-SR04 holds its echo high for the sound's round trip, or for a time of its own if nothing comes back. */
static avr_cycle_count_t echo(avr_t *avr, avr_cycle_count_t when, void *param) {
  Mega *mega = ((Part *)param)->mega;
  int sonar = ((Part *)param)->index;
  set_pin(mega, 'B', sonar, mega->echoing[sonar] ^= 1);
  double hold_s = fmin(mega->signals.echo_holds_s[sonar], LATCHED_S);
  return mega->echoing[sonar] ? when + 1 + HZ * fmin(2 * mega->signals.ranges_m[sonar] / 343, hold_s) : 0;
}

static void on_trigger(avr_irq_t *line, uint32_t level, void *param) {
  Mega *mega = ((Part *)param)->mega;
  int sonar = ((Part *)param)->index;
  int busy = avr_cycle_timer_status(mega->avr, echo, param) != 0;
  if (!line->value || level || busy || isnan(mega->signals.ranges_m[sonar])) return;
  mega->echoing[sonar] = 0;
  avr_cycle_timer_register_usec(mega->avr, 450, echo, param);
}

/* An MPU-6050: it measures nothing until woken, and scales by the range that it was given. */
static void on_i2c(avr_irq_t *line, uint32_t value, void *param) {
  Mega *mega = param;
  avr_twi_msg_t message = ((avr_twi_msg_irq_t){.u.v = value}).u.twi;
  uint8_t answer = TWI_COND_ACK, data = 1;
  if (message.msg & TWI_COND_START) {
    mega->gyro_selected = message.addr >> 1 == GYRO_ADDRESS && !isnan(mega->signals.turn_rad_s);
    mega->gyro_addressed = 0;
  }
  if (!mega->gyro_selected || message.msg & TWI_COND_STOP) return;
  if (message.msg & TWI_COND_READ) {
    if (mega->gyro_register == GYRO_ZOUT_H && !(mega->gyro[PWR_MGMT_1] & ASLEEP)) {
      double per_deg_s = 131.0 / (1 << (mega->gyro[GYRO_CONFIG] >> 3 & 3));
      int rate = lround(fmax(-32768, fmin(32767, mega->signals.turn_rad_s * 180 / M_PI * per_deg_s)));
      mega->gyro[GYRO_ZOUT_H] = rate >> 8;
      mega->gyro[GYRO_ZOUT_H + 1] = rate;
    }
    answer = TWI_COND_READ;
    data = mega->gyro[mega->gyro_register++ & 127];
  } else if (message.msg & TWI_COND_WRITE) {
    if (mega->gyro_addressed++) mega->gyro[mega->gyro_register++ & 127] = message.data;
    else mega->gyro_register = message.data;
  }
  avr_raise_irq(irq(mega, AVR_IOCTL_TWI_GETIRQ(0), TWI_IRQ_INPUT), avr_twi_irq_msg(answer, message.addr, data));
}

/* A 74HC4051 before A0, with S0 on PC1 and S1 on PC0. Inputs 8 to 10 are its Y1 to Y3. */
static void on_conversion(avr_irq_t *line, uint32_t value, void *param) {
  Mega *mega = param;
  int levels = mega->avr->data[PORTC] & mega->avr->data[DDRC], way = (levels >> 1 & 1) | (levels & 1) << 1;
  const double *volts = mega->signals.analog_v;
  avr_raise_irq(irq(mega, AVR_IOCTL_ADC_GETIRQ, 0), lround(1000 * volts[way && !isnan(volts[8]) ? 7 + way : 0]));
}

static void on_byte(avr_irq_t *line, uint32_t byte, void *param) {
  Mega *mega = param;
  mega->outgoing[mega->outgoing_count++] = byte;
}

/* Bytes arrive at the line's rate, whether or not the firmware keeps up. */
static avr_cycle_count_t deliver(avr_t *avr, avr_cycle_count_t when, void *param) {
  Mega *mega = param;
  if (mega->incoming_first == mega->incoming_end) return 0;
  avr_raise_irq(irq(mega, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT), mega->incoming[mega->incoming_first++]);
  return when + BYTE_CYCLES;
}

static avr_cycle_count_t wake(avr_t *avr, avr_cycle_count_t when, void *param) { return 0; }
static void skip_sleep(avr_t *avr, avr_cycle_count_t cycles) {}
static void keep_quiet(avr_t *avr, const int level, const char *format, va_list arguments) {}

/* Booting takes 10 ms. A report then ends mid-run, and the host can answer it before the next, as a real one can. */
void mega_reset(Mega *mega) {
  avr_reset(mega->avr);
  mega->end = mega->avr->cycle - HZ / 100;
}

/* The MPU-6050's registers after its power comes back. */
void mega_reset_gyro(Mega *mega) {
  memset(mega->gyro, 0, sizeof mega->gyro);
  mega->gyro[PWR_MGMT_1] = ASLEEP;
}

Mega *mega_open(uint8_t *program, int size) {
  Mega *mega = calloc(1, sizeof *mega);
  avr_global_logger_set(keep_quiet);
  avr_t *avr = mega->avr = avr_make_mcu_by_name("atmega2560");
  avr_init(avr);
  avr_loadcode(avr, program, size, 0);
  avr->frequency = HZ;
  avr->sleep = skip_sleep;
  mega->port_k_change =
      (avr_int_vector_t){.vector = 11, .enable = AVR_IO_REGBIT(PCICR, 2), .raised = AVR_IO_REGBIT(PCIFR, 2)};
  avr_register_vector(avr, &mega->port_k_change);
  uint32_t no_flags = 0;
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);
  avr_irq_register_notify(irq(mega, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), on_byte, mega);
  avr_irq_register_notify(irq(mega, AVR_IOCTL_TWI_GETIRQ(0), TWI_IRQ_OUTPUT), on_i2c, mega);
  avr_irq_register_notify(irq(mega, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), on_conversion, mega);
  for (int index = 0; index < SONARS; index++) {
    mega->parts[index] = (Part){mega, index};
    avr_irq_register_notify(irq(mega, AVR_IOCTL_IOPORT_GETIRQ('C'), 7 - index), on_trigger, &mega->parts[index]);
  }
  mega_reset_gyro(mega);
  mega_reset(mega);
  return mega;
}

/* Runs for `seconds`, spreading each encoder's new ticks over them. Returns the number of bytes sent. */
int mega_run(Mega *mega, const Signals *signals, const uint8_t *received, int count, uint8_t *sent, double seconds) {
  avr_t *avr = mega->avr;
  avr_cycle_count_t cycles = seconds * HZ, end = mega->end += cycles;
  mega->signals = *signals;
  mega->outgoing = sent;
  mega->outgoing_count = 0;
  avr->vcc = avr->avcc = lround(1000 * signals->supply_v);
  for (int input = 1; input < 8; input++)
    avr_raise_irq(irq(mega, AVR_IOCTL_ADC_GETIRQ, input), lround(1000 * signals->analog_v[input]));
  set_pin(mega, 'D', 7, isnan(signals->analog_v[8]) != 0);
  set_pin(mega, 'C', 2, !signals->bumper);
  for (int wheel = 0; wheel < WHEELS; wheel++) {
    show_encoder(mega, wheel);
    mega->tick_cycles[wheel] = cycles / fmax(1, abs(signals->ticks[wheel] - mega->ticks[wheel]));
    avr_cycle_timer_register(avr, mega->tick_cycles[wheel] / 2, tick, &mega->parts[wheel]);
  }
  for (int at = 0; at < count; at++) mega->incoming[mega->incoming_end++] = received[at];
  if (!avr_cycle_timer_status(avr, deliver, mega)) avr_cycle_timer_register(avr, BYTE_CYCLES, deliver, mega);
  avr_cycle_timer_register(avr, end - avr->cycle, wake, mega);
  while (avr->cycle < end)
    if (avr_run(avr) >= cpu_Done) return -1;
  return mega->outgoing_count;
}

/* Phase-correct PWM makes no edges in simavr, so read the timer. The core drives duties 0 and 255 by PORT. */
double mega_enable(Mega *mega, int wheel) {
  static const struct {
    int control, connected, compare, port, bit;
  } PWM[WHEELS] = {
      {TCCR3A, 0x80, 0x98, PORTE, 3}, {TCCR4A, 0x80, 0xA8, PORTH, 3},
      {TCCR4A, 0x20, 0xAA, PORTH, 4}, {TCCR4A, 0x08, 0xAC, PORTH, 5},
  };
  const uint8_t *data = mega->avr->data;
  if (data[PWM[wheel].control] & PWM[wheel].connected) return data[PWM[wheel].compare] / 255.0;
  return data[PWM[wheel].port] >> PWM[wheel].bit & 1;
}

/* The level of a motor's forward (0) or backward (1) input. */
int mega_input(Mega *mega, int wheel, int input) {
  return (mega->avr->data[PORTA] & mega->avr->data[DDRA]) >> (2 * wheel + input) & 1;
}

/* Jumps to an endless loop at the end of flash, with interrupts off. */
void mega_hang(Mega *mega) {
  avr_t *avr = mega->avr;
  uint8_t jump_to_self[] = {0xFF, 0xCF};
  avr->pc = avr->flashend - 3;
  avr_loadcode(avr, jump_to_self, sizeof jump_to_self, avr->pc);
  avr->sreg[S_I] = 0;
  avr->state = cpu_Running;
}

void mega_close(Mega *mega) {
  avr_terminate(mega->avr);
  free(mega->avr);
  free(mega);
}
